"""Commands that have little to do, against a Python that only opens DuckDB and loads spatial."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import inputs
from citytwin.demo import run_demo

BARE = "import duckdb, sys; duckdb.connect(sys.argv[1], read_only=True).execute('LOAD spatial')"
REPEATS = 9


def main() -> None:
    town = inputs.cached("demo", lambda folder: run_demo(folder, say=lambda _: None))
    warehouse, citytwin = town / "town.duckdb", Path(sys.executable).with_name("citytwin")
    commands = {
        "DuckDB and spatial alone": [sys.executable, "-c", BARE, warehouse],
        "build, nothing changed": [citytwin, "build", warehouse],
        "status": [citytwin, "status", warehouse],
        'sql "SELECT 1"': [citytwin, "sql", warehouse, "SELECT 1"],
    }
    # In turns, so that a slow minute slows all alike. The first turn warms the caches.
    turns = [[_seconds(command) for command in commands.values()] for _ in range(REPEATS + 1)]
    medians = [statistics.median(each) for each in zip(*turns[1:], strict=True)]
    for name, seconds in zip(commands, medians, strict=True):
        print(f"  {name:28} {seconds:6.2f} s  {seconds / medians[0]:.1f}x")


def _seconds(command: list[object]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
