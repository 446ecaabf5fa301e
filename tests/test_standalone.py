"""`memoryctl` and scripts, on an empty data folder."""

import os
import re
import signal
import socket

import httpx
import psycopg
import pytest

from memory.standalone.postgres import LocalServer
from tests.support import ROOT, eventually, together

COUNT = "import memory; print(len(memory.connect().search('x', user='ana')))"


def test_serve_from_first_run_to_restart(local_site):
    server = local_site.serve(
        MEMORY_SWEEP_INTERVAL="0.2", MEMORY_EMBED_INTERVAL="0.2", DJANGO_SUPERUSER_PASSWORD="chosen"
    )
    welcome = server.log.read_text()
    assert "admin / chosen" in welcome
    assert "peanuts" in local_site.run("sh", "-c", re.search("curl .*", welcome)[0])
    key = local_site.ctl("key", "create").strip()
    api = httpx.Client(base_url=f"{server.url}/api/v1", headers={"X-API-Key": key})
    for fields in ({"content": "brief", "ttl_seconds": 0.1}, {"content": "later", "wait": False}):
        api.post("/memories", json={"user": "ana", **fields}).raise_for_status()
    with psycopg.connect(local_site.ctl("db", "url").strip(), autocommit=True) as database:
        eventually(
            lambda: database.execute("SELECT count(*), count(embedding) FROM memory_passage").fetchone() == (2, 2)
        )
        assert database.execute("SHOW listen_addresses").fetchone() == ("",)
    assert httpx.get(f"{server.url}/static/memory/admin.css").status_code == 200
    assert api.get("/schema").is_success
    assert "peanuts" in local_site.ctl("search", "allergic", "--user", "ana")
    server.send_signal(signal.SIGINT)
    assert server.wait(60) == 0
    assert server.log.read_text() == welcome
    assert "not running" in local_site.ctl("db", "stop")
    again = local_site.serve()
    assert "API key" not in again.log.read_text()
    assert len(httpx.get(f"{again.url}/api/v1/memories?user=ana", headers=api.headers).json()["items"]) == 2


def test_racing_starts_a_deep_folder_a_crash_and_a_backup(local_site, tmp_path):
    folder = tmp_path / ("a long näme " * 12)
    local_site.env["MEMORY_DATA_DIR"] = str(folder)
    together(lambda n: local_site.python(f"import memory; memory.connect().remember('x {n}', user='ana')"), 3)
    os.kill(int((folder / "postgres/postmaster.pid").read_text().split()[0]), signal.SIGKILL)
    assert local_site.python(COUNT) == "3\n"
    programs, restored = LocalServer(folder).bin_dir, {"MEMORY_DATA_DIR": str(tmp_path / "restored")}
    local_site.run(programs / "pg_dump", "-Fc", "-f", "memory.dump", local_site.ctl("db", "url").strip())
    try:
        url = local_site.ctl("db", "url", **restored).strip()
        local_site.run(programs / "pg_restore", "--no-owner", "-d", url, "memory.dump")
        local_site.python("import memory; memory.connect().remember('x 0', user='ana')", **restored)
        assert local_site.python(COUNT, **restored) == "3\n"
    finally:
        local_site.ctl("db", "stop", **restored)


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        (["serch"], {}, "did you mean 'search'"),
        (["search", "x"], {}, "name a user"),
        (["status"], {"MEMORY_EMBEDER": "none"}, "did you mean MEMORY_EMBEDDER"),
        (["status"], {"MEMORY_EMBEDDER": "opnai"}, "memory.E002"),
        (["status"], {"MEMORY_MAX_BATCH": "many"}, "MEMORY['MAX_BATCH']"),
        (["status"], {"DATABASE_URL": "mysql://a:hunter2@b/c"}, "must look like postgresql://"),
    ],
)
def test_a_mistake_is_one_clear_message(site, arguments, variables, message):
    output = site.ctl(*arguments, ok=False, **variables)
    assert message in output
    assert not re.search("Traceback|hunter2", output)


def test_a_port_in_use(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another" in site.ctl("serve", ok=False, PORT=str(taken.getsockname()[1]))


def test_sweep_status_and_demo(site, store):
    store.remember("brief", user="ana", ttl=0.001)
    store.remember("later", user="ana", wait=False)
    assert "Deleted 1 expired records, indexed 0 and embedded 1" in site.ctl("sweep")
    site.ctl("demo")
    site.ctl("demo")
    assert "memory 8, message 8, doc 1, item 1" in site.ctl("status")


def test_the_readmes_script(site):
    [script] = re.findall(r"```python\n(import memory.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert site.python(script, MEMORY_EMBEDDER="local").startswith("Ana is allergic to peanuts")


def test_the_site_passes_the_deploy_checks(site):
    pytest.importorskip("django_celery_beat")  # the site needs it, and it lags behind Django
    variables = {"MEMORY_HTTPS": "true", "DJANGO_SECRET_KEY": os.urandom(32).hex()}
    assert "no issues" in site.run(site.bin / "python", ROOT / "manage.py", "check", "--deploy", **variables)
