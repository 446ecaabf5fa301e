"""Where our files are kept. This loads little, since a coding agent's hook needs it."""

import os
from pathlib import Path

import platformdirs

APP_NAME = "django-agent-memory"


def data_dir() -> Path:
    return Path(os.environ.get("MEMORY_DATA_DIR") or platformdirs.user_data_path(APP_NAME)).expanduser().resolve()
