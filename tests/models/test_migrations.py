"""Released migrations call live code, yet a database made today must be the one that the release made.

If this fails, do not edit the SQL. Leave the old behaviour to the old migration, and make the change in a new one.
"""

from difflib import unified_diff
from importlib import import_module

import pytest
from django.db import connection

from tests.releases.freeze import RELEASES
from tests.releases.migration_sql import produced

PINNED = [
    pytest.param(path, id=path.stem, marks=[pytest.mark.system] if ".backwards" in path.suffixes else [])
    for path in sorted(RELEASES.glob("*/migrations/*.sql"))
]


@pytest.mark.parametrize("pinned", PINNED)
@pytest.mark.system
def test_the_sql_is_as_released(pinned):
    released, now = pinned.read_text().splitlines(), produced(*pinned.stem.split(".")).splitlines()
    assert now == released, "\n".join(unified_diff(released, now, "released", "now", n=0, lineterm=""))


def test_the_step_in_python_only_creates_the_extension():
    step = import_module("memory.migrations.0001_functions").Migration.operations[0]
    with connection.schema_editor(collect_sql=True) as editor:
        step.code(None, editor)
    assert editor.collected_sql == ["CREATE EXTENSION IF NOT EXISTS vector;"]


@pytest.mark.no_database
@pytest.mark.parametrize(
    ("text", "role", "traits", "digest"),
    [
        ("I moved to Porto yesterday, and pay 900.", "user", 496, 4316049562950655502),
        ("Heyyy, thanks!", "user", 24, 5143403948461952046),
        ("<think>hm</think> Où êtes-vous?", "assistant", 1, -1027722018717301199),
        ("<memory>\n<facts>\n- tea\n</facts>\n</memory> 我现在住在上海", "user", 176, 5822661789528392276),
        ('{"recalled_from_memory": true}', "tool", 18, -1970711489451281740),
        ("password=hunter22", "system", 276, -1766643839607160156),
    ],
)
def test_the_backfill_gives_the_traits_and_digests_of_its_release(text, role, traits, digest):
    backfill = import_module("memory.migrations.0004_backfill")
    assert (backfill.traits(text, role), backfill.digest_of(backfill.spoken(text, role))) == (traits, digest)
