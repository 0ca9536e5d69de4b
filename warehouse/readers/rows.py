"""What every reader of rows returns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pyarrow as pa
from pyproj import CRS

from warehouse.errors import CitytwinError

MOST_COLUMNS = 5000  # a census table has up to some thousand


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
    fractions: set[str] = field(default_factory=set)  # such as 1.234, typed as numbers in a sheet
    notes: list[str] = field(default_factory=list)  # for the user
    problems: dict[int, str] = field(default_factory=dict)  # by position: why a row is unusable


def name_key(name: str) -> str:
    """Column names match whatever their case, spacing and way of writing accents."""
    return "_".join(normalize("NFC", name).replace("\ufeff", "").casefold().split())


def check_width(path: Path, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise CitytwinError(
            f"{path} has {columns:,} columns, and at most {MOST_COLUMNS:,} are read. Export only "
            "those that are needed."
        )


def named_table(names: Iterable[str], columns: Iterable[pa.Array]) -> pa.Table:
    """A table in which every column has a name of its own: a repeated `a` becomes `a (2)`."""
    unique: dict[str, str] = {}
    repeats: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
    for position, name in enumerate(names, 1):
        name = name.strip() or f"column {position}"
        spellings = chain([name], (f"{name} ({n})" for n in repeats[name_key(name)]))
        free = next(each for each in spellings if name_key(each) not in unique)
        unique[name_key(free)] = free
    return pa.table(list(columns), names=list(unique.values()))
