"""Released migrations call live code, yet a database made today must be the one that the release made.

If this fails, do not edit the SQL. Leave the old behaviour to the old migration, and make the change in a new one.
"""

from difflib import unified_diff
from importlib import import_module

import pytest
from django.db import connection

from tests.freeze import RELEASES
from tests.migration_sql import produced

PINNED = [
    pytest.param(path, id=path.stem, marks=[pytest.mark.system] if ".backwards" in path.suffixes else [])
    for path in sorted(RELEASES.glob("*/migrations/*.sql"))
]


@pytest.mark.parametrize("pinned", PINNED)
def test_the_sql_is_as_released(pinned):
    released, now = pinned.read_text().splitlines(), produced(*pinned.stem.split(".")).splitlines()
    assert now == released, "\n".join(unified_diff(released, now, "released", "now", n=0, lineterm=""))


def test_the_step_in_python_only_creates_the_extension():
    step = import_module("memory.migrations.0001_functions").Migration.operations[0]
    with connection.schema_editor(collect_sql=True) as editor:
        step.code(None, editor)
    assert editor.collected_sql == ["CREATE EXTENSION IF NOT EXISTS vector;"]
