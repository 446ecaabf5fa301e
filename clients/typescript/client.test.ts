// Runs in an empty project that has installed the packed client: see tests/test_typescript_client.py.
import assert from "node:assert/strict";
import { test } from "node:test";
import { type ClientOptions, MemoryClient, MemoryError } from "django-agent-memory";
import { RestPersistentMemoryStore } from "django-agent-memory/kuralle";

const server = { baseUrl: process.env.MEMORY_URL!, apiKey: process.env.MEMORY_KEY! };
const connect = (options: Partial<ClientOptions> = {}) => new MemoryClient({ ...server, ...options });
const client = connect();

async function all<T>(items: AsyncIterable<T>) {
  const found: T[] = [];
  for await (const item of items) found.push(item);
  return found;
}

export async function mistakesThatDoNotCompile() {
  // @ts-expect-error a misspelt field
  await client.memories.update("id", { contnet: "tea" });
  // @ts-expect-error no query
  await client.search({ user: "ana" });
  // @ts-expect-error no such scope
  await client.blocks.list({ scope: "team", owner: "ana" });
  // @ts-expect-error a score is a number
  (await client.search({ query: "tea" })).items[0].score.trim();
  // @ts-expect-error a block may be missing
  (await client.blocks.get({ scope: "user", owner: "ana", key: "a" })).content;
}

test("memories, search, context and forgetting", async () => {
  const user = "a&b é";
  const { id } = await client.memories.add({ id: "a b?#%", content: "Likes tea", user, metadata: { n: 1 } });
  await client.memories.addMany(["Has a dog", "Runs"].map((content) => ({ content, user })));
  assert.equal((await all(client.memories.list({ user, limit: 2 }))).length, 3);
  assert.equal((await all(client.memories.list({ user, filter: { n: 1 } }))).length, 1);
  await client.memories.update(id, { content: "Likes coffee" });
  await client.memories.restore(id, 1);
  assert.equal((await all(client.memories.history(id))).length, 3);
  const [hit] = (await client.search({ query: "tea", user })).items;
  assert.deepEqual([hit.id, hit.around.length], [id, 0]);
  assert.match((await client.context({ query: "tea", user })).text, /Likes tea/);
  await client.memories.delete(id);
  await assert.rejects(client.memories.get(id), { code: "not_found", status: 404 });
  await assert.rejects(client.forget({ user, session: undefined }), { code: "invalid_input" });
  await client.forget({ user });
  assert.deepEqual(await all(client.memories.list({ user })), []);
});

test("a chat", async () => {
  interface Message { role: string; content: string; reasoning_content?: string }
  const chat = client.chat<Message>({ user: "bo", session: "dinner", agent: "cook" });
  const said = [{ role: "user", content: "Peanuts?" }, { role: "assistant", content: "No.", reasoning_content: "Hm" }];
  await client.memories.add({ content: "Allergic to peanuts", user: "bo" });
  await chat.context();
  await chat.add(said);
  assert.deepEqual(await chat.messages(), said);
  assert.match((await chat.context()).text, /Allergic/);
  assert.equal((await all(client.chats({ user: "bo" })))[0].session, "dinner");
  assert.deepEqual(await chat.pop(), said[1]);
  assert.equal(await chat.clear(), 1);
  assert.equal(await chat.pop(), null);
});

test("blocks", async () => {
  const key = { scope: "user", owner: "cy", key: "notes" } as const;
  await client.blocks.save(key, { content: "a" });
  assert.equal((await client.blocks.edit(key, { action: "append", content: "b" })).content, "a\nb");
  await assert.rejects(client.blocks.save(key, { content: "c", version: 1 }), { code: "conflict" });
  assert.equal((await all(client.blocks.history(key))).length, 2);
  assert.equal((await client.blocks.list({ scope: "user", owner: "cy" })).length, 1);
  assert.deepEqual(await new RestPersistentMemoryStore(server).listBlocks("user", "cy"), ["notes"]);
  await client.blocks.delete(key);
  assert.equal(await client.blocks.get(key), null);
});

test("errors", async () => {
  const names = (field: string) => (error: unknown) => error instanceof MemoryError && error.details[0].field === field;
  await assert.rejects(client.search({ query: "a", user: "a", limit: -1 }), names("limit"));
  await assert.rejects(client.memories.delete(".."), names("id"));
  await assert.rejects(client.chat({ user: "\ud83d" }).clear(), names("user"));
  await assert.rejects(connect({ apiKey: "wrong" }).memories.get("a"), { status: 401 });
  await assert.rejects(connect({ fetch: async () => new Response("<html>") }).memories.get("a"), { code: "error" });
});

test("a write whose reply is lost is stored once", async () => {
  let calls = 0;
  const lossy: typeof fetch = async (url, request) => {
    const response = await fetch(url, request);
    if (!calls++) throw new TypeError("lost");
    return response;
  };
  await connect({ fetch: lossy }).chat({ user: "di" }).add({ role: "user", content: "Hi" });
  assert.deepEqual([calls, (await client.chat({ user: "di" }).messages()).length], [2, 1]);
});

test("Retry-After is honoured, up to a minute", async () => {
  for (const [status, wait, attempts] of [[429, "1", 2], [503, "61", 1], [400, "1", 1]] as const) {
    const times: number[] = [];
    const busy = async () => (times.push(Date.now()), new Response("", { status, headers: { "Retry-After": wait } }));
    await assert.rejects(connect({ fetch: busy, retries: 1 }).memories.get("a"), { status });
    assert.equal(times.length, attempts);
    assert.ok(attempts === 1 || times[1] - times[0] >= 990);
  }
});

test("a timeout", async () => {
  const slow: typeof fetch = (url, request) => new Promise((go) => setTimeout(go, 100)).then(() => fetch(url, request));
  await assert.rejects(connect({ fetch: slow, timeoutMs: 10, retries: 0 }).memories.get("a"), { code: "timeout" });
});
