import sys

import pytest

from harness.limits import LIMITS, REFUSED, SIZED, cap, send


@pytest.mark.skipif(sys.platform != "linux", reason="caps another process")
@pytest.mark.system
def test_every_limit_is_refused_by_name_under_caps_on_memory_and_time(site, api, store):
    assert {cause for cause, _ in REFUSED} >= set(LIMITS)
    server = site.serve("--no-upkeep", "--workers", "1")
    api.base_url = f"{server.url}/api/v1"
    cap(server.pid, seconds=60)
    for (cause, shape), make in REFUSED.items():
        reply = send(api, make())
        assert reply.is_client_error, (cause, shape)
        assert cause in reply.json()["error"]["message"], shape
    assert store.users.list() == []


@pytest.mark.skipif(sys.platform != "linux", reason="caps another process")
@pytest.mark.system
def test_large_requests_do_not_pile_up_in_memory(site, api):
    server = site.serve("--no-upkeep", "--workers", "1")
    api.base_url = f"{server.url}/api/v1"
    cap(server.pid, seconds=120)
    too_large = SIZED["MAX_FILE_BYTES", "zeros"](LIMITS["MAX_FILE_BYTES"] + 1)
    assert all(send(api, too_large).is_client_error for _ in range(10))
