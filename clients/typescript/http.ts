/** Sends a request, and again while that may help. A write has an idempotency key, so a repeat changes nothing. */
import type { components } from "./schema.js";

export type Schemas = components["schemas"];
export type Routes = Schemas["Routes"];

const RETRIED = [408, 429, 502, 503, 504];
const READING_POSTS = ["POST /search", "POST /context"];
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 60_000; // a server that asks for more gets no retry

export interface ClientOptions {
  /** Where the routes are mounted, such as `https://example.org/api/v1`. */
  baseUrl: string;
  apiKey: string;
  /** For each attempt. The default is 30 seconds. */
  timeoutMs?: number;
  /** The default is 2. */
  retries?: number;
  fetch?: typeof fetch;
}

export class MemoryError extends Error {
  override readonly name = "MemoryError";
  /** The server's, such as `not_found` or `conflict`; `timeout` or `unavailable` if it did not answer. */
  readonly code: string;
  readonly details: Schemas["FieldProblem"][];
  /** 0 if there was no reply. */
  readonly status: number;
  readonly retryAfterMs: number | undefined;

  constructor(
    problem: { code: string; message: string; details?: Schemas["FieldProblem"][] },
    { status = 0, retryAfterMs, ...options }: { status?: number; retryAfterMs?: number; cause?: unknown } = {},
  ) {
    super(problem.message, options);
    this.code = problem.code;
    this.details = problem.details ?? [];
    this.status = status;
    this.retryAfterMs = retryAfterMs;
  }
}

export function invalid(field: string, message: string): MemoryError {
  return new MemoryError({ code: "invalid_input", message: `${field}: ${message}`, details: [{ field, message }] });
}

/** JSON and query strings drop such a field, and the call would then reach further than was meant. */
export function requireDefined(fields: object, ...names: string[]) {
  for (const [name, value] of Object.entries(fields)) {
    if (names.includes(name) && (value === undefined || value === null)) throw invalid(name, `is ${value}; give it or leave it out`);
  }
}

export class Http {
  readonly #options: ClientOptions;
  readonly #baseUrl: string;

  constructor(options: ClientOptions) {
    if (!/^[!-~]+$/.test(options.apiKey?.trim() ?? "")) throw invalid("apiKey", "make one with `memoryctl key create`");
    if (!/^https?:\/\//i.test(options.baseUrl)) throw invalid("baseUrl", "must start with http:// or https://");
    this.#options = options;
    this.#baseUrl = options.baseUrl.replace(/\/+$/, "");
  }

  async call<R extends keyof Routes>(route: R, parts: Omit<Routes[R], "reply">, id?: string): Promise<Routes[R]["reply"]> {
    const [method, path] = route.split(" ");
    const { query = {}, body } = parts as { query?: object; body?: object };
    const batch = route === "POST /memories/batch" ? (body as { items: object[] }).items : [];
    for (const fields of [query, body ?? {}, ...batch]) {
      const isNew = route.startsWith("POST /memories") && !("user" in fields);
      requireDefined(fields, "user", ...(isNew ? ["session"] : []));
    }
    const url = this.#baseUrl + path.replace("{id}", () => segment(id)) + queryString(query);
    const headers = new Headers({ Authorization: `Bearer ${this.#options.apiKey.trim()}` });
    if (body) headers.set("Content-Type", "application/json");
    if (method !== "GET" && !READING_POSTS.includes(route)) headers.set("Idempotency-Key", crypto.randomUUID());
    const request = { method, headers, body: JSON.stringify(body) };
    for (let attempt = 0; ; attempt++) {
      try {
        return (await this.#send(url, request)) as Routes[R]["reply"];
      } catch (error) {
        if (!(error instanceof MemoryError) || (error.status && !RETRIED.includes(error.status))) throw error;
        const pause = error.retryAfterMs ?? FIRST_PAUSE_MS * 2 ** attempt * (0.75 + Math.random() / 2);
        if (attempt >= (this.#options.retries ?? 2) || pause > LONGEST_PAUSE_MS) throw error;
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    }
  }

  /** Follows the cursor and not the URL, whose host may be one that only a proxy can reach. */
  async *each<T>(page: (cursor?: string) => Promise<{ items: T[]; next: string | null }>): AsyncGenerator<T> {
    let cursor: string | undefined;
    do {
      const { items, next } = await page(cursor);
      yield* items;
      cursor = (next && new URL(next).searchParams.get("cursor")) || undefined;
    } while (cursor);
  }

  async #send(url: string, request: RequestInit): Promise<unknown> {
    const signal = AbortSignal.timeout(this.#options.timeoutMs ?? 30_000);
    let response: Response, text: string;
    try {
      response = await (this.#options.fetch ?? fetch)(url, { ...request, signal });
      text = await response.text();
    } catch (cause) {
      const code = signal.aborted ? "timeout" : "unavailable";
      throw new MemoryError({ code, message: `the server did not answer: ${cause}` }, { cause });
    }
    const { status } = response;
    const reply = status === 204 ? null : parsed(text);
    if (response.ok && reply !== undefined) return reply;
    const code = status >= 500 || RETRIED.includes(status) ? "unavailable" : "error";
    const foreign = { code, message: `the server answered ${status}, and not as the memory API does` };
    throw new MemoryError(reply?.error?.code ? reply.error : foreign, { status, retryAfterMs: retryAfter(response) });
  }
}

function parsed(text: string): { error?: Schemas["Problem"] } | null | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function retryAfter(response: Response): number | undefined {
  const header = response.headers.get("Retry-After");
  if (!header) return undefined;
  const wait = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

function segment(id = ""): string {
  if (/^\.{0,2}$|\//.test(id)) throw invalid("id", `no URL could reach ${JSON.stringify(id)}`);
  return encoded("id", id);
}

function queryString(query: object): string {
  const pairs = Object.entries(query)
    .filter(([, value]) => value !== undefined && value !== null)
    .map(([name, value]) => `${name}=${encoded(name, typeof value === "string" ? value : JSON.stringify(value))}`);
  return pairs.length ? `?${pairs.join("&")}` : "";
}

/** URLSearchParams would replace half an emoji, and so merge two owners into one. */
function encoded(field: string, text: string): string {
  try {
    return encodeURIComponent(text);
  } catch {
    throw invalid(field, "is not valid Unicode");
  }
}
