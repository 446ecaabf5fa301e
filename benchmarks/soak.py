"""Clients keep a ledger of what was acknowledged while their cluster is killed: `python -m benchmarks.soak`."""

import argparse
import sys

from harness.cluster import Cluster
from harness.soak import soak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"operations": 100_000, "faults": 100, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--plant", action="store_true", help="delete a row behind the clients' backs")
    with Cluster() as cluster:
        outcome = soak(cluster, **vars(parser.parse_args()))
    print(f"{len(outcome.violations)} violations", *outcome.violations[:20], sep="\n")
    print("Web process, MB:", outcome.megabytes[::10], "Connections:", outcome.connections[::10])
    sys.exit(bool(outcome.violations))


if __name__ == "__main__":
    main()
