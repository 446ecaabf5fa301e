"""A host project's own tests, written as "Your tests" in docs/django.md says."""

import re

import pytest

from tests.support.host import Host

pytestmark = pytest.mark.system

TESTS = """
import memory
from django.test import TestCase, TransactionTestCase


def found(query, mode):
    return [hit.content for hit in memory.connect().search(query, user="ana", mode=mode)]


class RolledBack(TestCase):
    def setUp(self):
        self.assertEqual(found("likes", "hybrid"), [])  # nothing of another test's, not even from the cache

    def test_by_keyword_only(self):
        memory.connect().remember("likes tea", user="ana")
        self.assertEqual(found("tea", "text"), ["likes tea"])
        [hit] = memory.connect().search("tea", user="ana")
        self.assertIsNone(hit.similarity)

    def test_by_meaning_once_the_callbacks_run(self):
        with self.captureOnCommitCallbacks(execute=True):
            memory.connect().remember("likes rain", user="ana")
        self.assertEqual(found("likes rain", "vector"), ["likes rain"])

    async def test_an_async_write_says_what_to_do(self):
        store = await memory.aconnect()
        with self.assertRaisesRegex(memory.NotSupported, "Use TransactionTestCase"):
            await store.aremember("likes snow", user="ana")

    test_by_meaning_again = test_by_meaning_once_the_callbacks_run


class Committed(TransactionTestCase):
    async def test_async_calls(self):
        store = await memory.aconnect()
        self.assertEqual(await store.asearch("likes", user="ana"), [])
        await store.aremember("likes snow", user="ana")
        [hit] = await store.asearch("likes snow", user="ana", mode="vector")
        self.assertAlmostEqual(hit.similarity, 1, places=2)

    test_after_a_flush = test_async_calls
"""


def test_the_recipe(site, new_database):
    host, template = Host(site), new_database(migrated=True).rpartition("/")[2]
    # From a template only to save migrating. Django still makes its test database, and drops it at the end.
    host.append("shop/settings.py", f'POSTGRES["TEST"] = {{"TEMPLATE": "{template}"}}')
    host.append("shop/tests.py", TESTS)
    process = site.start(site.bin / "python", "manage.py", "test", "--noinput")
    assert process.wait(300) == 0, process.log.read_text()
    assert re.search(r"Ran 6 tests.*\n\nOK\n", process.log.read_text())
