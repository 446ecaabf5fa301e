"""The site's settings, with a local database of the tests' own unless TEST_DATABASE_URL names another."""

import os
from pathlib import Path

ROOT = Path(__file__).parent.parent
for name in [name for name in os.environ if name.startswith(("MEMORY_", "DATABASE_URL", "OPENAI_", "CELERY_"))]:
    del os.environ[name]
os.environ["MEMORY_DATA_DIR"] = str(ROOT / ".cache" / "test")
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")

from memory.standalone.settings import *  # noqa: E402, F403

del os.environ["DATABASE_URL"]
MEMORY = {"EMBEDDER": "memory.testing.FakeEmbedder"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
