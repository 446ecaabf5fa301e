"""`memoryctl` and scripts, on an empty data folder."""

import io
import json
import os
import re
import shutil
import signal
import socket
from pathlib import Path

import httpx
import psycopg
import pytest
from django.core.management import call_command

from harness.site import ROOT, answers, eventually
from memory.models import Developer
from memory.standalone import environment
from memory.standalone.postgres import LocalServer
from tests.support.helpers import chat, together

COUNT = "import memory; print(len(memory.connect().search('x', user='ana')))"


@pytest.mark.system
@pytest.mark.parametrize("workers", ["1", "2"])
def test_serve_from_first_run_to_restart(local_site, workers):
    server = local_site.serve(
        "--workers",
        workers,
        MEMORY_SWEEP_INTERVAL="0.2",
        MEMORY_EMBED_INTERVAL="0.2",
        DJANGO_SUPERUSER_PASSWORD="chosen",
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


@pytest.mark.system
def test_workers_share_their_metrics_are_replaced_and_end_with_the_server(site, store):
    server = site.serve("--workers", "3")
    api = httpx.Client(base_url=f"{server.url}/api/v1", headers={"X-API-Key": store.keys.create().secret})
    api.headers["Connection"] = "close"

    def workers():
        return set(Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split())

    eventually(lambda: len(workers()) == 3)
    together(lambda n: api.post("/search", json={"query": "tea", "user": "ana"}).raise_for_status(), 12)
    os.kill(int(killed := workers().pop()), signal.SIGKILL)
    eventually(lambda: len(workers() - {killed}) == 3)
    for _ in range(6):
        assert re.findall(r"request_seconds_count\S*search\S* (\S+)", api.get("/metrics").text) == ["12.0"]
    server.kill()
    eventually(lambda: not answers(f"{server.url}/api/v1/healthz/live"))


@pytest.mark.system
def test_racing_starts_a_deep_folder_a_crash_and_a_backup(local_site, tmp_path):
    folder = tmp_path / ("a long näme " * 12)
    local_site.env["MEMORY_DATA_DIR"] = str(folder)
    together(lambda n: local_site.python(f"import memory; memory.connect().remember('x {n}', user='ana')"), 3)
    os.kill(int((folder / "postgres/postmaster.pid").read_text().split()[0]), signal.SIGKILL)
    assert local_site.python(COUNT) == "3\n"
    shutil.rmtree(LocalServer(folder).socket_dir)  # as a cleaner of /tmp does
    assert "its socket" in local_site.python(COUNT, ok=False)
    local_site.ctl("db", "stop")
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
        (["serve", "--workers", "0"], {}, "--workers must be at least 1"),
        (["status"], {"MEMORY_EMBEDER": "none"}, "did you mean MEMORY_EMBEDDER"),
        (["status"], {"MEMORY_EMBEDDER": "opnai"}, "memory.E002"),
        (["status"], {"MEMORY_MAX_BATCH": "many"}, "MEMORY['MAX_BATCH']"),
        (["status"], {"DATABASE_URL": "mysql://a:hunter2@b/c"}, "must look like postgresql://"),
    ],
)
@pytest.mark.system
def test_a_mistake_is_one_clear_message(site, arguments, variables, message):
    output = site.ctl(*arguments, ok=False, **variables)
    assert message in output
    assert not re.search("Traceback|hunter2", output)


@pytest.mark.no_database
@pytest.mark.parametrize("name", ["AUTHENTICATION_CLASSES", "PERMISSION_CLASSES", "SECRET_KEYS", "ITEM_FIELDS"])
def test_a_list_is_given_as_json(monkeypatch, name):
    monkeypatch.setenv(f"MEMORY_{name}", '["a.B"]')
    assert environment.memory_settings()[name] == ["a.B"]


def test_a_port_in_use(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another" in site.ctl("serve", ok=False, PORT=str(taken.getsockname()[1]))


@pytest.mark.system
def test_sweep_status_and_demo(site, store):
    store.remember("brief", user="ana", ttl=0.001)
    store.remember("later", user="ana", wait=False)
    assert "Deleted 1 expired records, indexed 0 and embedded 1" in site.ctl("sweep")
    site.ctl("demo")
    site.ctl("demo")
    assert "memory 8, message 12, doc 1, item 1" in site.ctl("status")


def test_search_and_context_take_the_options(site, store):
    chat(store, "I moved to Porto", "Porto is lovely", at="2025-03-04T19:30-08:00")
    options = [
        "Porto",
        "--user",
        "ana",
        "--role",
        "user",
        "--timezone",
        "America/Los_Angeles",
        "--min-relevance",
        "0.5",
    ]
    assert site.ctl("search", *options).endswith("message  2025-03-04  I moved to Porto\n")
    assert "- (2025-03-04) I moved to Porto\n</profile>" in site.ctl("context", *options)


def test_the_readmes_script(site):
    [script] = re.findall(r"```python\n(import memory.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert "I'm allergic to peanuts." in site.python(script, MEMORY_EMBEDDER="local")


@pytest.mark.system
def test_the_site_passes_the_deploy_checks(site):
    pytest.importorskip("django_celery_beat")  # the site needs it, and it lags behind Django
    variables = {"MEMORY_HTTPS": "true", "DJANGO_SECRET_KEY": os.urandom(32).hex()}
    assert "no issues" in site.run(site.bin / "python", ROOT / "manage.py", "check", "--deploy", **variables)


def test_probes_need_neither_the_hosts_name_nor_https(api, settings):
    settings.ALLOWED_HOSTS, settings.SECURE_SSL_REDIRECT = ["memory.example.org"], True
    assert [api.get(path).status_code for path in ("/healthz", "/healthz/live", "/metrics")] == [200, 200, 200]
    assert api.get("/users").status_code == 400


@pytest.mark.system
def test_serve_reads_a_body_that_comes_in_chunks_and_a_long_query(site, api):
    api.base_url = f"{site.serve('--workers', '1').url}/api/v1"
    assert api.post("/memories", content=iter([b'{"user": "ana",', b'"content": "tea"}'])).status_code == 201
    wanted = {"user": "ana", "filter": json.dumps({"tag": {"$nin": ["a long tag" * 20] * 100}})}
    assert len(api.get("/memories", params=wanted).json()["items"]) == 1


def test_a_misspelled_owner_is_named(store):
    store.remember("Likes tea", user="ana", agent="waiter")
    for command in (["memory_context", "tea"], ["memory_search", "tea"], ["memory_profile"]):
        call_command(*command, "--user=ana", "--agent=water", stdout=io.StringIO(), stderr=(said := io.StringIO()))
        assert ("There is no agent 'water'." in said.getvalue(), "no user" in said.getvalue()) == (True, False)


def test_a_dry_run_makes_no_developer(tmp_path):
    (tmp_path / "a.csv").write_text("content,user\nLikes tea,ana\n")
    call_command("memory_import", tmp_path / "a.csv", "--developer=typo", "--dry-run", stdout=(out := io.StringIO()))
    assert ("Added 1" in out.getvalue(), Developer.objects.filter(name="typo").exists()) == (True, False)


def test_a_time_to_live_in_the_environment_is_in_seconds(site):
    script = "import memory; memory.connect(); print(memory.contract.conf.settings().RECALL_TTL)"
    assert site.python(script, MEMORY_RECALL_TTL="3600").strip() == "1:00:00"
