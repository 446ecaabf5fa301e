/** A client for the REST API of django-agent-memory. Fields are named as they are on the wire. */
import { type ClientOptions, Http, requireDefined, type Routes, type Schemas } from "./http.js";

export { type ClientOptions, MemoryError, type Routes, type Schemas } from "./http.js";

export type Memory = Schemas["MemoryRecord"];
export type Hit = Schemas["Hit"];
export type Context = Schemas["Context"];
export type Profile = Schemas["Profile"];
export type Statement = Schemas["Statement"];
export type Block = Schemas["BlockRecord"];
export type BlockKey = Routes["GET /block"]["query"];
export type ChatName = { user: string; session?: string; agent?: string };

type Json = Record<string, unknown>;
type Unpaged<Query> = Omit<Query, "cursor" | "offset">;

const QUERY_MESSAGES = 20; // the turns that a chat's context is about

export class MemoryClient {
  readonly #http: Http;
  readonly memories: Memories;
  readonly blocks: Blocks;
  readonly recalls: Recalls;

  constructor(options: ClientOptions) {
    this.#http = new Http(options);
    this.memories = new Memories(this.#http);
    this.blocks = new Blocks(this.#http);
    this.recalls = new Recalls(this.#http);
  }

  search(body: Schemas["Search"]) {
    return this.#http.call("POST /search", { body });
  }

  /** Text to paste into a prompt, within `max_tokens`. */
  context(body: Schemas["ContextRequest"]) {
    return this.#http.call("POST /context", { body });
  }

  /** What is known of a person, by topic, in their own words. */
  profile(query: Routes["GET /profile"]["query"]) {
    return this.#http.call("GET /profile", { query });
  }

  /** Takes sentences or facts out of all recall, and gives what it hides. */
  async withdraw(body: Schemas["Withdraw"]) {
    requireDefined(body, "agent");
    return (await this.#http.call("POST /withdrawals", { body })).items;
  }

  /** Erases all that carries every owner named. */
  async forget(body: Schemas["Forget"]) {
    requireDefined(body, "agent", "session", "filter");
    return this.#http.call("POST /forget", { body });
  }

  /** `Item` is your provider's type of message. */
  chat<Item extends object = Json>(name: ChatName): Chat<Item> {
    return new Chat(this.#http, name);
  }

  chats(query: Unpaged<Routes["GET /chats"]["query"]>) {
    return this.#http.each((cursor) => this.#http.call("GET /chats", { query: { ...query, cursor } }));
  }
}

export class Memories {
  constructor(private readonly http: Http) {}

  add(body: Schemas["OneMemory"]) {
    return this.http.call("POST /memories", { body });
  }

  /** Stored whole or not at all. */
  async addMany(items: Schemas["NewMemory"][], options: Omit<Schemas["NewMemories"], "items"> = {}) {
    return (await this.http.call("POST /memories/batch", { body: { ...options, items } })).items;
  }

  get(id: string, query: Routes["GET /memories/{id}"]["query"] = {}) {
    return this.http.call("GET /memories/{id}", { query }, id);
  }

  /** All of them, fetched `limit` at a time. */
  list(query: Unpaged<Routes["GET /memories"]["query"]>) {
    return this.http.each((cursor) => this.http.call("GET /memories", { query: { ...query, cursor } }));
  }

  update(id: string, body: Schemas["MemoryChange"]) {
    return this.http.call("PATCH /memories/{id}", { body }, id);
  }

  history(id: string) {
    return this.http.each((cursor) => this.http.call("GET /memories/{id}/history", { query: { cursor } }, id));
  }

  restore(id: string, version: number) {
    return this.http.call("POST /memories/{id}/restore", { body: { version } }, id);
  }

  async delete(id: string) {
    await this.http.call("DELETE /memories/{id}", {}, id);
  }
}

export class Recalls {
  constructor(private readonly http: Http) {}

  get(id: string) {
    return this.http.call("GET /recalls/{id}", {}, id);
  }

  list(query: Unpaged<Routes["GET /recalls"]["query"]>) {
    return this.http.each((cursor) => this.http.call("GET /recalls", { query: { ...query, cursor } }));
  }
}

export class Blocks {
  constructor(private readonly http: Http) {}

  get(query: BlockKey) {
    return this.http.call("GET /block", { query });
  }

  async list(query: Routes["GET /blocks"]["query"]) {
    return (await this.http.call("GET /blocks", { query })).items;
  }

  save(query: BlockKey, body: Schemas["BlockSave"]) {
    return this.http.call("PUT /block", { query, body });
  }

  /** An edit that loses nothing to a concurrent one. */
  edit(query: BlockKey, body: Schemas["BlockEdit"]) {
    return this.http.call("PATCH /block", { query, body });
  }

  history(key: BlockKey) {
    return this.http.each((cursor) => this.http.call("GET /block/history", { query: { ...key, cursor } }));
  }

  async delete(query: BlockKey) {
    await this.http.call("DELETE /block", { query });
  }
}

export class Chat<Item extends object = Json> {
  private readonly name: ChatName & { session: string };

  constructor(private readonly http: Http, { user, session = "default", agent }: ChatName) {
    this.name = { user, session, agent };
  }

  async add(given: Item | Item[], options: Pick<Schemas["NewChatItems"], "skip_known_ids" | "wait"> = {}) {
    const body = { ...options, ...this.name, items: [given].flat() as Json[] };
    return (await this.http.call("POST /chat/messages", { body })).items;
  }

  /** The latest, oldest first, exactly as they were given. */
  async messages(window: Omit<Routes["GET /chat/messages"]["query"], keyof ChatName> = {}) {
    return (await this.http.call("GET /chat/messages", { query: { ...window, ...this.name } })).items as Item[];
  }

  /** The messages to send after your own system prompt: the history, with recall in the user's turns. */
  async prompt(options: Omit<Schemas["ChatPrompt"], keyof ChatName> = {}) {
    return (await this.http.call("POST /chat/prompt", { body: { ...options, ...this.name } })).items as Item[];
  }

  async pop() {
    return ((await this.http.call("POST /chat/pop", { body: this.name }))?.item ?? null) as Item | null;
  }

  /** Gives the number of messages deleted. Facts that were saved on purpose stay. */
  async clear() {
    return (await this.http.call("DELETE /chat/messages", { query: this.name })).deleted;
  }

  /** What to remember for the latest turns. It leaves out this chat, which your prompt has. */
  async context(options: Omit<Schemas["ContextRequest"], keyof ChatName | "query"> = {}) {
    const query = (await this.messages({ limit: QUERY_MESSAGES })) as Schemas["QueryMessage"][];
    const { user, session, agent } = this.name;
    return this.http.call("POST /context", { body: { exclude_session: session, for_session: session, ...options, query, user, agent } });
  }
}
