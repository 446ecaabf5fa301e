"""mem0's own Python and npm clients, unchanged."""

import sys

import pytest

from tests.system.test_environments import environment
from tests.system.test_typescript_client import INSTALL

pytestmark = pytest.mark.system
PYTHON = """
import asyncio, os
from mem0 import AsyncMemoryClient, MemoryClient
client, ana = MemoryClient(host=os.environ["HOST"]), {"user_id": "ana/1"}
said = [{"role": "user", "content": "I'm allergic to peanuts."}, {"role": "assistant", "content": "Noted."}]
[first] = client.add(said, **ana, metadata={"via": "chat"})["results"]
second, third = (client.add(text, **ana, infer=False)["results"][0] for text in ("Likes tea", "Has a dog"))
assert client.search("What should I cook?", filters=ana)["results"][0]["id"] == first["id"]
pages = [client.get_all(filters=ana, page=page, page_size=2) for page in (1, 2)]
assert [(len(each["results"]), bool(each["next"])) for each in pages] == [(2, True), (1, False)]
assert client.update(first["id"], text="Is allergic to sesame")["metadata"] == {"via": "chat"}
assert [each["event"] for each in client.history(first["id"])] == ["ADD", "UPDATE"]
client.batch_update([{"memory_id": second["id"], "text": "Likes coffee"}])
assert asyncio.run(AsyncMemoryClient(host=os.environ["HOST"]).get(second["id"]))["memory"] == "Likes coffee"
client.batch_delete([{"memory_id": second["id"]}])
client.delete(third["id"])
for refused in (client.delete_all, lambda: client.delete_all(filters=ana), lambda: client.get(third["id"])):
    try:
        refused()
    except Exception as error:
        print(type(error).__name__)
assert client.get_all(filters=ana)["count"] == 1
client.delete_all(**ana)
assert client.get_all(filters=ana)["count"] == 0
assert [each["name"] for each in client.users()["results"]] == ["ana/1"]
client.delete_users(**ana)
assert client.users()["count"] == 0
"""
JAVASCRIPT = """
import assert from "node:assert/strict";
import { MemoryClient } from "mem0ai";
const client = new MemoryClient({ apiKey: process.env.MEM0_API_KEY, host: process.env.HOST });
const add = async (content, infer) =>
  (await client.add([{ role: "user", content }], { userId: "ana", infer })).results[0];
const first = await add("I'm allergic to peanuts.");
const [second, third] = [await add("Likes tea", false), await add("Has a dog", false)];
const filters = { user_id: "ana" };
assert.equal((await client.search("What should I cook?", { filters, topK: 1 })).results[0].id, first.id);
assert.equal((await client.getAll({ filters, page: 2, pageSize: 2 })).results.length, 1);
await client.update(first.id, { text: "Is allergic to sesame" });
assert.equal((await client.history(first.id))[1].newMemory, "Is allergic to sesame");
await client.batchUpdate([{ memoryId: second.id, text: "Likes coffee" }]);
assert.equal((await client.get(second.id)).memory, "Likes coffee");
await client.batchDelete([second.id]);
await client.delete(third.id);
await assert.rejects(client.deleteAll());
assert.equal((await client.getAll({ filters })).count, 1);
await client.deleteAll({ userId: "ana" });
assert.equal((await client.getAll({ filters })).count, 0);
assert.equal((await client.users()).results[0].name, "ana");
await client.deleteUsers({ userId: "ana" });
assert.equal((await client.users()).count, 0);
"""


@pytest.fixture
def variables(api, site, real_model):
    home = str(site.folder / "mem0")
    return {"HOST": f"{api.base_url}mem0", "MEM0_API_KEY": api.key, "MEM0_TELEMETRY": "false", "MEM0_DIR": home}


def test_the_python_client(site, variables):
    python = environment(site, sys.executable, "mem0ai==2.2.1") / "python"
    printed = site.run(python, "-c", PYTHON, **variables)
    assert printed.split() == ["ValidationError", "ValidationError", "MemoryNotFoundError"]


def test_the_npm_client(site, store, variables):
    (site.folder / "package.json").write_text('{"type": "module"}')
    (site.folder / "use.js").write_text(JAVASCRIPT)
    site.run(*INSTALL, "--ignore-scripts", "--legacy-peer-deps", "mem0ai@3.3.1")
    site.run("node", "use.js", **variables)
    assert store.users.list() == []
