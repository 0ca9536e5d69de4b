"""Run many tasks in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

import numpy as np
import pyarrow as pa

from transforms.step import Build

Result = TypeVar("Result")


def run_tasks(
    build: Build, task: Callable[..., Result], arguments: Iterable[tuple[object, ...]]
) -> Iterator[Result]:
    """Results in order. Unlike Executor.map, it makes arguments only as workers come free."""
    running: deque[Future[Result]] = deque()
    for each in arguments:
        running.append(build.executor.submit(task, *each))
        if len(running) > build.workers:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def as_rows(ids: pa.Array, columns: dict[str, np.ndarray]) -> pa.Table:
    """What `ml` returns for some buildings, as a table in which NaN is NULL."""
    arrays = {
        name: pa.array(values, pa.string() if values.dtype == object else None, from_pandas=True)
        for name, values in columns.items()
    }
    return pa.table({"building_id": ids} | arrays)
