"""Run many tasks in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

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
