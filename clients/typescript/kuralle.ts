/** Kuralle's `PersistentMemoryStore` over the REST API of django-agent-memory. It needs only `fetch`. */

export type MemoryBlockScope = "user" | "agent" | "shared";

export interface PersistentMemoryBlock {
  key: string;
  scope: MemoryBlockScope;
  content: string;
  charLimit: number;
  updatedAt?: string;
}

interface WireBlock {
  key: string;
  scope: MemoryBlockScope;
  content: string;
  char_limit: number;
  updated_at: string;
}

export class MemoryApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.name = "MemoryApiError";
    this.status = status;
  }
}

export class RestPersistentMemoryStore {
  readonly #baseUrl: string;
  readonly #apiKey: string;

  /** `baseUrl` is where `memory.urls` is mounted, such as `http://127.0.0.1:8000/api/v1`. */
  constructor(options: { baseUrl: string; apiKey: string }) {
    this.#baseUrl = options.baseUrl.replace(/\/+$/, "");
    this.#apiKey = options.apiKey;
  }

  async loadBlock(scope: MemoryBlockScope, owner: string, key: string): Promise<PersistentMemoryBlock | null> {
    const block = await this.#call<WireBlock | null>("GET", "block", { scope, owner, key });
    return block && { key, scope, content: block.content, charLimit: block.char_limit, updatedAt: block.updated_at };
  }

  async saveBlock(block: PersistentMemoryBlock, owner: string): Promise<void> {
    // Kuralle's contract has no check on save, and the server has one, so the limit grows to fit.
    const body = { content: block.content, char_limit: Math.max(block.charLimit ?? 10_000, block.content.length, 1) };
    await this.#call("PUT", "block", { scope: block.scope, owner, key: block.key }, body);
  }

  async deleteBlock(scope: MemoryBlockScope, owner: string, key: string): Promise<void> {
    await this.#call("DELETE", "block", { scope, owner, key });
  }

  async listBlocks(scope: MemoryBlockScope, owner: string): Promise<string[]> {
    const page = await this.#call<{ items: WireBlock[] }>("GET", "blocks", { scope, owner });
    return page.items.map((block) => block.key);
  }

  async #call<T>(method: string, route: string, query: Record<string, string>, body?: object): Promise<T> {
    // encodeURIComponent throws on half an emoji, where URLSearchParams would merge two owners into one.
    const search = Object.entries(query).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
    const response = await fetch(`${this.#baseUrl}/${route}?${search.join("&")}`, {
      method,
      headers: { Authorization: `Bearer ${this.#apiKey}`, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
    });
    if (!response.ok) {
      const reply = (await response.json().catch(() => null)) as { error?: { message?: string } } | null;
      throw new MemoryApiError(response.status, reply?.error?.message ?? response.statusText);
    }
    return (await response.json()) as T;
  }
}
