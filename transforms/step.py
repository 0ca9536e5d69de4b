"""What a build step is given."""

from concurrent.futures import Executor
from dataclasses import dataclass, field

from duckdb import DuckDBPyConnection

from warehouse.messages import Progress


@dataclass
class Build:
    con: DuckDBPyConnection
    executor: Executor  # for pure tasks; only the step itself touches `con`
    workers: int
    progress: Progress
    seed: int
    settings: dict[str, object] = field(default_factory=dict)  # steps add theirs, for `runs`
    notes: list[str] = field(default_factory=list)  # for the user
