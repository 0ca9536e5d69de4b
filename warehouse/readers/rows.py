"""What every reader of rows returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from pyproj import CRS


@dataclass
class Rows:
    table: pa.Table
    numbers: np.ndarray  # where the user finds each row in the file, counted from 1
    layer: str | None = None
    wkb: np.ndarray | None = None
    crs: CRS | None = None
    # From 3D models, a row each, None where it has no roof shapes. The faces are one WKB
    # MultiPolygon Z in the file's system; surfaces has a letter a face: Roof, Wall, Ground or ?.
    solids: np.ndarray | None = None
    surfaces: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)  # for the user
    problems: dict[int, str] = field(default_factory=dict)  # by position: why a row is unusable


def name_key(name: str) -> str:
    """Column names match whatever their case and spacing."""
    return "_".join(name.replace("\ufeff", "").casefold().split())


def named_table(names: Iterable[str], columns: Iterable[pa.Array]) -> pa.Table:
    """A table in which every column has a name of its own: a repeated `a` becomes `a (2)`."""
    seen: dict[str, int] = {}
    unique = []
    for position, name in enumerate(names, 1):
        name = name.strip() or f"column {position}"
        count = seen[name_key(name)] = seen.get(name_key(name), 0) + 1
        unique.append(name if count == 1 else f"{name} ({count})")
    return pa.table(list(columns), names=unique)
