"""Requests at a tenth of each limit, at it and past it, under a memory cap: `python -m benchmarks.limits`."""

import tempfile
from pathlib import Path

import httpx

from benchmarks.common import table, timed
from harness.limits import LIMITS, REFUSED, SIZED, cap, send
from harness.site import Site


def measure(api: httpx.Client) -> None:
    def milliseconds(request: dict, accepted: bool) -> float:
        seconds, reply = timed(send, api, request)
        assert reply.is_success if accepted else reply.is_client_error, reply.text[:300]
        return seconds * 1000

    for make in SIZED.values():  # so that no import or first use is timed
        send(api, make(16))
    rows = []
    for case, refused in REFUSED.items():
        costs = ["", "", ""]
        if make := SIZED.get(case):
            tenth, whole = (milliseconds(make(LIMITS[case[0]] // part), True) for part in (10, 1))
            costs = [f"{tenth:,.0f}", f"{whole:,.0f}", f"{whole / tenth:.1f}"]
        rows.append([*case, *costs, f"{milliseconds(refused(), False):,.0f}"])
    table(["Limit", "Shape", "A tenth, ms", "At it", "Ratio", "Refusal"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder), DATABASE_URL="") as site:
        try:
            server = site.serve("--no-upkeep", "--workers", "1")
            cap(server.pid, seconds=600)
            headers = {"X-API-Key": site.ctl("key", "create").strip()}
            measure(httpx.Client(base_url=f"{server.url}/api/v1", headers=headers, timeout=300))
        finally:
            site.ctl("db", "stop")


if __name__ == "__main__":
    main()
