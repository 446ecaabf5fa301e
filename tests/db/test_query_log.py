"""Our SQL goes through Django's cursors, where tests, debug toolbars and tracing look for it."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.models import Passage


@pytest.mark.parametrize("server_side_binding", [False, True])
def test_writes_and_searches_show_in_the_query_log(store, monkeypatch, server_side_binding):
    monkeypatch.setattr(connection.features, "uses_server_side_binding", server_side_binding)
    for n in range(5):  # after which statements are prepared
        store.delete(store.remember(f"Warm {n}", user="ana").id)
    with CaptureQueriesContext(connection) as log:
        store.remember("Likes tea", user="ana")
    assert any("INSERT INTO memory_memory" in query["sql"] for query in log)
    assert Passage.objects.get().embedding is not None
    with CaptureQueriesContext(connection) as log:
        assert store.search("tea", user="ana")
    assert any("memory_passage" in query["sql"] for query in log)


def test_an_execute_wrapper_sees_a_search_and_can_stop_it(store):
    store.remember("Likes tea", user="ana")
    store.search("tea", user="ana")

    def block(execute, sql, params, many, context):
        raise RuntimeError(sql)

    with connection.execute_wrapper(block), pytest.raises(RuntimeError, match="memory_tally"):
        store.search("tea", user="ana")
    assert store.search("tea", user="ana")
