"""How a caller lends its workers: as a function that behaves like itertools.starmap."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

Map = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterator[Any]]
