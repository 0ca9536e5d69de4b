"""What a build step is given."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from duckdb import DuckDBPyConnection

from warehouse.messages import Progress
from warehouse.sql import scalar

SEED = 0


@dataclass
class Build:
    con: DuckDBPyConnection
    executor: Executor  # for pure tasks; only the step itself touches `con`
    workers: int
    progress: Progress
    seed: int
    settings: dict[str, object] = field(default_factory=dict)  # steps add theirs, for `runs`
    notes: list[str] = field(default_factory=list)  # for the user


@contextmanager
def local_build(con: DuckDBPyConnection, progress: Progress) -> Iterator[Build]:
    """A build whose tasks run on this machine's threads."""
    workers = scalar(con, "SELECT current_setting('threads')")  # DuckDB heeds container limits
    with ThreadPoolExecutor(workers) as executor:
        yield Build(con, executor, workers, progress, SEED)
