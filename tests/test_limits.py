import sys

import pytest

from tests.limits import LIMITS, REFUSED, cap, send


@pytest.mark.skipif(sys.platform != "linux", reason="caps another process")
def test_every_limit_is_refused_by_name_under_caps_on_memory_and_time(site, api, store):
    assert {cause for cause, _ in REFUSED} >= set(LIMITS)
    server = site.serve("--no-upkeep")
    api.base_url = f"{server.url}/api/v1"
    cap(server.pid, seconds=60)
    for (cause, shape), make in REFUSED.items():
        reply = send(api, make())
        assert reply.is_client_error, (cause, shape)
        assert cause in reply.json()["error"]["message"], shape
    assert store.users.list() == []
