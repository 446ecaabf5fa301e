"""Time and memory of `memoryctl import` as a file grows tenfold: `python -m benchmarks.importing`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import table

MEMORYCTL = Path(sys.executable).with_name("memoryctl")


def measure(rows: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "MEMORY_DATA_DIR": folder, "MEMORY_EMBEDDER": "none", "DATABASE_URL": ""}
        with Path(folder, "rows.csv").open("w") as file:
            file.write("content,user,date\n")
            file.writelines(f"Order {n} was sent to depot {n % 97},user{n % 50},2025-03-04\n" for n in range(rows))
        subprocess.run([MEMORYCTL, "status"], env=env, check=True, capture_output=True)
        started = time.perf_counter()
        process = subprocess.Popen([MEMORYCTL, "import", file.name, "-v0"], env=env, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        subprocess.run([MEMORYCTL, "db", "stop"], env=env, check=True, capture_output=True)
    assert status == 0
    return seconds, usage.ru_maxrss / 1024


if __name__ == "__main__":
    small, large = measure(20_000), measure(200_000)
    rows = zip(("Seconds", "Peak MB"), small, large, strict=True)
    table(
        ["Import", "20,000 rows", "200,000", "Ratio"],
        ([name, f"{a:.1f}", f"{b:.1f}", f"{b / a:.2f}"] for name, a, b in rows),
    )
