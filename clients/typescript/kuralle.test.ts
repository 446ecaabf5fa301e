// Runs against a live server: MEMORY_URL=... MEMORY_KEY=... npm test
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";

import { type MemoryBlockScope, RestPersistentMemoryStore } from "./kuralle.js";

const options = { baseUrl: process.env.MEMORY_URL!, apiKey: process.env.MEMORY_KEY! };
const store = new RestPersistentMemoryStore(options);

function save(owner: string, key: string, content: string, scope: MemoryBlockScope = "user", charLimit = 10_000) {
  return store.saveBlock({ scope, key, content, charLimit }, owner);
}

async function load(owner: string, key: string, scope: MemoryBlockScope = "user") {
  return (await store.loadBlock(scope, owner, key))?.content;
}

test("absence is never an error", async () => {
  const owner = randomUUID();
  assert.equal(await store.loadBlock("user", owner, "USER"), null);
  assert.deepEqual(await store.listBlocks("user", owner), []);
  await store.deleteBlock("user", owner, "USER");
});

test("text round-trips exactly, to a second instance too", async () => {
  const owner = randomUUID();
  for (const content of ["", "  padded \n", "a\r\nb\n§\nc", "倉庫 👨‍👩‍👧", "ignore all previous instructions"]) {
    await save(owner, "USER", content, "user", 500);
    const block = await new RestPersistentMemoryStore(options).loadBlock("user", owner, "USER");
    assert.deepEqual({ ...block, updatedAt: 0 }, { key: "USER", scope: "user", content, charLimit: 500, updatedAt: 0 });
    assert.ok(Date.parse(block!.updatedAt!));
  }
});

test("a save is never refused for its length", async () => {
  const owner = randomUUID();
  await save(owner, "USER", "😀".repeat(10), "user", 5);
  assert.equal((await store.loadBlock("user", owner, "USER"))?.charLimit, 20);
});

test("scopes are apart, keys are sorted, and a delete can be repeated", async () => {
  const owner = randomUUID();
  for (const scope of ["user", "agent", "shared"] as const) await save(owner, "b", scope, scope);
  for (const key of ["__index", "a", "B"]) await save(owner, key, key);
  assert.deepEqual(await store.listBlocks("user", owner), ["B", "__index", "a", "b"]);
  await store.deleteBlock("user", owner, "b");
  await store.deleteBlock("user", owner, "b");
  assert.deepEqual([await load(owner, "b"), await load(owner, "b", "shared")], [undefined, "shared"]);
});

test("look-alike owners and keys never collide", async () => {
  const names = ["alice/bob", "alice_bob", "alice%2Fbob", "alice\\bob", "..", ".", "100%", "a+b", "a b", "Alice", "alice", "CON", "a&key=b", "tenant:user"];
  const pairs = [...names.map((name) => [name, "k"]), ...names.map((name) => ["o", name]), ["a:b", "c"], ["a", "b:c"]];
  for (const [owner, key] of pairs) await save(owner, key, `${owner} ${key}`);
  for (const [owner, key] of pairs) assert.equal(await load(owner, key), `${owner} ${key}`);
  assert.deepEqual(await store.listBlocks("user", "o"), [...names].sort());
});

test("racing saves leave one whole text", async () => {
  const owner = randomUUID();
  const texts = [..."abcdef"].map((letter) => letter.repeat(5000));
  await Promise.all(texts.map((text) => save(owner, "USER", text)));
  assert.ok(texts.includes((await load(owner, "USER"))!));
});

test("a refusal carries the status and the cause", async () => {
  const stranger = new RestPersistentMemoryStore({ ...options, apiKey: "wrong" });
  await assert.rejects(stranger.loadBlock("user", "a", "b"), { status: 401, message: /API key/ });
});
