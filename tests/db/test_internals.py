"""Django has no public way to do what `db/internals.py` does. These fail if a new version moves those names."""

import ast
import re

import pytest
from django.db import connection, transaction
from django.forms import ModelForm
from django.test import TestCase

from harness.site import ROOT
from memory.db import internals
from memory.models import Memory, Session

# Python or Django documents these, despite their underscore.
DOCUMENTED = {
    "_meta",
    "_state",
    "_default_manager",
    "_base_manager",
    "_asdict",
    "_make",
    "_replace",
    "_fields",
    "_exit",
}


@pytest.mark.no_database
def test_no_other_module_uses_a_private_name_that_is_not_ours():
    sources = [path.read_text() for path in (ROOT / "memory").rglob("*.py") if path.name != "internals.py"]
    ours = set(re.findall(r"(?:def |self\.|request\.|^    )(_\w+)(?=\(| =|:|,)", "\n".join(sources), re.MULTILINE))
    used = {node.attr for source in sources for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute)}
    assert {name for name in used if re.fullmatch("_[a-z].*", name)} - ours - DOCUMENTED == set()


def test_a_querysets_chosen_database(store):
    store.add_messages([{"content": "hello"}], user="ana")
    querysets = [Memory.objects.all(), Memory.objects.using("other"), Session.objects.get().entries.all()]
    assert list(map(internals.chosen_alias, querysets)) == [None, "other", "default"]


def test_the_pools():
    assert connection.pool is internals.pools(connection)["default"]


def test_the_transaction_of_a_test_case_is_told_from_others():
    with transaction.atomic():
        assert not internals.is_in_test_case(connection)
    atomics = TestCase._enter_atomics()
    try:
        assert internals.is_in_test_case(connection)
    finally:
        TestCase._rollback_atomics(atomics)


def test_the_hooks_that_we_override():
    assert hasattr(ModelForm, "_get_validation_exclusions")
    assert Memory.check(databases=["default"]) == []
