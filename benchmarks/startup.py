"""Commands that have little to do, against a Python that only opens DuckDB and loads spatial."""

import statistics
import sys

from benchmarks import inputs
from benchmarks.timing import CITYTWIN, seconds_for

BARE = "import duckdb, sys; duckdb.connect(sys.argv[1], read_only=True).execute('LOAD spatial')"
REPEATS = 9


def main() -> None:
    warehouse = inputs.demo()
    commands = {
        "DuckDB and spatial alone": [sys.executable, "-c", BARE, warehouse],
        "build, nothing changed": [CITYTWIN, "build", warehouse],
        "status": [CITYTWIN, "status", warehouse],
        'sql "SELECT 1"': [CITYTWIN, "sql", warehouse, "SELECT 1"],
    }
    # In turns, so that a slow minute slows all alike. The first turn warms the caches.
    turns = [[seconds_for(command) for command in commands.values()] for _ in range(REPEATS + 1)]
    medians = [statistics.median(each) for each in zip(*turns[1:], strict=True)]
    for name, seconds in zip(commands, medians, strict=True):
        print(f"  {name:28} {seconds:6.2f} s  {seconds / medians[0]:.1f}x")


if __name__ == "__main__":
    main()
