"""What a build step is given."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from duckdb import DuckDBPyConnection

from warehouse.connection import load_spatial
from warehouse.messages import Progress
from warehouse.sql import scalar

SEED = 0


class Skipped(Exception):
    """A step declines to run, and says why. Its tables are left empty."""


@dataclass
class Build:
    con: DuckDBPyConnection
    executor: Executor  # for pure tasks; only the step itself touches `con`
    workers: int
    progress: Progress
    seed: int
    options: dict[str, Any] = field(default_factory=dict)  # the user's; None is the default
    same_inputs: bool = False  # whether only options changed, so that its old tables still hold
    settings: dict[str, object] = field(default_factory=dict)  # steps add theirs, for `runs`
    notes: list[str] = field(default_factory=list)  # for the user


@contextmanager
def start_build(
    con: DuckDBPyConnection, progress: Progress, scheduler: str | None = None
) -> Iterator[Build]:
    """A build whose tasks run on the Dask cluster at `scheduler`, or else on this machine."""
    load_spatial(con)
    if scheduler is None:
        workers = scalar(con, "SELECT current_setting('threads')")  # DuckDB heeds container limits
        with ThreadPoolExecutor(workers) as executor:
            yield Build(con, executor, workers, progress, SEED)
    else:
        from transforms.cluster import connect

        with connect(scheduler) as cluster:
            yield Build(con, cluster, cluster.workers, progress, SEED)
