"""What every reader of rows returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyproj import CRS

from warehouse.errors import CitytwinError

MOST_COLUMNS = 5000  # a census table has up to some thousand
ALWAYS_SAFE_CELLS = 10_000_000  # to fill out a sheet's rectangle, however empty
MOST_CELLS_A_VALUE = 20  # in a larger rectangle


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


def check_width(path: Path, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise CitytwinError(
            f"{path} has {columns:,} columns, and at most {MOST_COLUMNS:,} are read. Export only "
            "those that are needed."
        )


def named_table(names: Iterable[str], columns: Iterable[pa.Array]) -> pa.Table:
    """A table in which every column has a name of its own: a repeated `a` becomes `a (2)`."""
    seen: dict[str, int] = {}
    unique = []
    for position, name in enumerate(names, 1):
        name = name.strip() or f"column {position}"
        count = seen[name_key(name)] = seen.get(name_key(name), 0) + 1
        unique.append(name if count == 1 else f"{name} ({count})")
    return pa.table(list(columns), names=unique)
