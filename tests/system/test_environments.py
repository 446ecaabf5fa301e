"""What needs an environment of its own: installing, and packages that clash with our pins."""

import re
import select
import socket
import sys
from contextlib import closing

import pytest

from harness.site import BIN, ROOT
from tests.releases.freeze import RELEASES
from tests.support.manual import finish_the_tutorial, follow_the_tutorial

pytestmark = pytest.mark.system
NEWER_PYTHON = ROOT / ".cache" / "conda" / "python-3.12"
FILL_MEM0 = """
import os, sys, types
from mem0 import Memory
unused = {"provider": "openai", "config": {"api_key": "unused"}}
vectors = {"provider": "pgvector", "config": {"connection_string": sys.argv[1], "embedding_model_dims": 2}}
store = Memory.from_config({"vector_store": vectors, "embedder": unused, "llm": unused, "history_db_path": ":memory:"})
store.embedding_model = types.SimpleNamespace(embed=lambda *args, **kwargs: [1.0, 0.0])
store.add("likes tea", user_id="007", run_id="r1", metadata={"topic": "food"}, infer=False)
store.add("is brief", agent_id="bot", expiration_date="2999-01-01", infer=False)
store.add("is long gone", user_id="007", expiration_date="2001-01-01", infer=False)
"""

USE_THE_MODEL = """
import os, sys
import memory
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1" and "onnxruntime" not in sys.modules
store = memory.connect()
store.remember("I own a beagle", user="ben")
assert store.search("dog", user="ben")[0].similarity > 0.3
from memory.models import SearchIndex
assert len(SearchIndex.objects.get().revision) == 40
"""

USE_E5 = """
import memory
from django.core import checks
from django.test import override_settings
store = memory.connect()
from memory.models import Passage, SearchIndex
assert checks.run_checks(tags=["memory"], databases=["default"]) == []
store.remember_many([{"content": text, "user": "ana"} for text in ("I own a beagle", "My rent is 900 a month")])
hits = store.search("Which dog do I have?", user="ana", mode="vector")
assert (hits[0].content, hits.degraded) == ("I own a beagle", False), hits
assert hits[0].relevance > hits[1].relevance, hits

from memory.embedding.providers import configured_space, embedder_for
model = embedder_for(configured_space()).loaded()
by_hand = model.encode(["query: Which dog do I have?", "passage: I own a beagle"], normalize_embeddings=True)
assert abs(by_hand[0] @ by_hand[1] - hits[0].similarity) < 1e-4
assert 500 < SearchIndex.objects.get().encoder().chunk_size(8000).tokens < 512

model.save("folder")
for name, errors in (("folder", []), ("no folder", ["memory.E006"]), (".", ["memory.E006"])):
    with override_settings(MEMORY={"EMBEDDER": "sentence-transformers", "EMBEDDING_MODEL": name}):
        found = checks.run_checks(tags=["memory"], databases=["default"])
        assert [error.id for error in found if error.is_serious()] == errors, found
"""


def environment(site, python, *requirements):
    folder = site.folder / "venv"
    site.run(python, "-m", "venv", "--without-pip", folder)
    site.run(BIN / "uv", "pip", "install", "--python", folder / "bin/python", *requirements, cwd=ROOT)
    return folder / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_serves_and_follows_the_tutorial(local_site, tmp_path, loopback, source):
    requirement = f"git+file://{ROOT}"
    if source == "wheel":
        local_site.run(BIN / "uv", "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, ROOT)
        [requirement] = tmp_path.glob("*.whl")
    local_site.bin = environment(local_site, sys.executable, requirement)
    del local_site.env["MEMORY_EMBEDDER"]
    follow_the_tutorial(local_site, loopback)
    assert "API key" in local_site.serve().log.read_text()
    finish_the_tutorial(local_site, loopback)


def test_the_lowest_versions_that_we_allow_work_offline_and_report_nothing(local_site, loopback):
    local_site.bin = environment(local_site, sys.executable, "--resolution", "lowest-direct", "-e", ".[docs]")
    del local_site.env["MEMORY_EMBEDDER"]
    local_site.env = {name: value for name, value in local_site.env.items() if "TELEMETRY" not in name}
    follow_the_tutorial(local_site, loopback)
    assert "API key" in local_site.serve().log.read_text()
    finish_the_tutorial(local_site, loopback)
    with closing(socket.create_server(("127.0.0.1", 0))) as hub:
        local_site.python(USE_THE_MODEL, HF_ENDPOINT=f"http://127.0.0.1:{hub.getsockname()[1]}")
        assert select.select([hub], [], [], 0)[0] == []


def test_pyagenity_10xgraph_and_django_6(site):
    if not (NEWER_PYTHON / "bin/python").exists():
        site.run(sys.executable, "-m", "memory.standalone.install", NEWER_PYTHON, "python 3.12.*")
    programs = environment(site, NEWER_PYTHON / "bin/python", "-e", ".", "--group", "agenity")
    output = site.run(
        programs / "pytest",
        "-q",
        "-m",
        "",
        "-p",
        "no:cacheprovider",
        "tests/adapters/test_pyagenity.py",
        "tests/system/test_host_project.py",
        "tests/releases/test_manual.py::test_the_examples_run[pyagenity]",
        *(
            f"tests/releases/test_stored_data.py::test_its_documented_examples_run_unchanged[{release.name}-pyagenity]"
            for release in RELEASES.glob("[0-9]*/")
        ),
        cwd=ROOT,
    )
    assert re.search(r"\d+ passed", output)
    assert "skipped" not in output


def test_a_model_of_sentence_transformers(site):
    # Kept between runs, since PyTorch is large.
    extras = ROOT / ".cache" / "sentence-transformers"
    if not (extras / "sentence_transformers").exists():
        site.run(
            BIN / "pip",
            "install",
            "--target",
            extras,
            "-c",
            ROOT / "requirements.txt",
            "torch==2.13.0",
            "sentence-transformers",
        )
    model = {"MEMORY_EMBEDDER": "sentence-transformers", "MEMORY_EMBEDDING_MODEL": "intfloat/e5-small-v2"}
    site.python(USE_E5, PYTHONPATH=str(extras), **model)


def test_a_collection_made_by_mem0_imports(site, store, new_database):
    url = new_database()
    python = environment(site, sys.executable, "--group", "peers") / "python"
    site.run(python, "-c", FILL_MEM0, url, MEM0_TELEMETRY="False", MEM0_DIR=str(site.folder))
    assert "Added 2, already present 0, refused 0.\nLeft out 1: expired" in site.ctl("import", url)
    assert "Added 0, already present 2" in site.ctl("import", url)
    [tea], [brief] = store.list(user="007"), store.list(agent="bot")
    assert (tea.content, tea.session, tea.metadata["topic"], brief.expires_at.year) == ("likes tea", "r1", "food", 2999)


def test_schemathesis_finds_no_5xx_and_no_reply_outside_the_schema(site, api, store):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = ["--checks", checks, "--max-examples", "12", "--seed", "1", "--phases", "examples,fuzzing", "--no-color"]
    options += ["--exclude-path-regex", "stream", "--suppress-health-check", "all", "-H", f"X-API-Key: {api.key}"]
    assert "passed" in site.run(BIN / "schemathesis", "run", f"{api.base_url}schema", *options)
