"""What every reader of points returns, and the names by which their fields are known."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyproj import CRS

CHUNK_POINTS = 400_000  # few enough to stay in the processor's cache
UNCLASSIFIED = 1
AXES = ("x", "y", "z")
FIELDS = {  # best name first, in lower case and without spaces or underscores
    "x": "x easting east e longitude lon long lng xcoord pointx",
    "y": "y northing north n latitude lat ycoord pointy",
    "z": "z elevation elev altitude alt height h zcoord pointz",
    "classification": "classification class",
    "return_number": "returnnumber",
    "number_of_returns": "numberofreturns",
    "withheld": "withheld withheldflag",
}
UNIT = re.compile(r"\s*[(\[](.*?)[)\]]|_(m|ft|feet)\b", re.IGNORECASE)  # Z (ft), z_ft


class Chunk(NamedTuple):
    """Some points, in the file's own coordinates until they are converted."""

    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    classification: np.ndarray
    last_return: np.ndarray
    withheld: np.ndarray


@dataclass(frozen=True)
class Scan:
    """What the start of a file says, and the way to its points."""

    path: Path
    point_count: int  # for text an estimate, which is 0 only if there are none
    chunks: Callable[[], Iterator[Chunk]]
    centre: tuple[float, float] = (0, 0)  # of the first points: bounds in headers are often wrong
    crs: CRS | None = None
    crs_problem: str | None = None  # why a system that the file names cannot be trusted
    xy_unit: float | None = None  # metres in a unit of x and y, if the file says
    z_unit: float | None = None
    xy_step: float = 0  # how far apart the values are that its number type can hold
    flown: date | None = None
    claimed: tuple[float, ...] = ()  # west, south, east and north, by its header
    notes: Sequence[str] = ()  # for the user; reading the chunks may add more


def find_fields(names: Sequence[str]) -> dict[str, int]:
    """The position of each field that is named. CloudCompare puts scalar_ before its names."""
    keys = [re.sub(r"^scalar_|[\W_]", "", UNIT.sub("", name).strip().lower()) for name in names]
    return {
        field: keys.index(found[0])
        for field, known in FIELDS.items()
        if (found := [name for name in known.split() if name in keys])
    }


def faults(fields: Mapping[str, np.ndarray]) -> np.ndarray:
    """Which points lack a coordinate, or have a class that LAS could not hold."""
    sound = np.isfinite(fields["x"]) & np.isfinite(fields["y"]) & np.isfinite(fields["z"])
    if (classes := fields.get("classification")) is not None:
        sound &= ~((classes < 0) | (classes > 255) | (np.floor(classes) < classes))
    return ~sound


def as_chunk(fields: Mapping[str, np.ndarray]) -> Chunk:
    """Where a file does not say, a point is unclassified and the last return of its pulse."""
    x, y, z = (np.ascontiguousarray(fields[axis], dtype=np.float64) for axis in AXES)
    ones = np.ones(len(x), dtype=np.uint8)
    classes = np.nan_to_num(fields.get("classification", ones * UNCLASSIFIED), nan=UNCLASSIFIED)
    passed = fields.get("return_number", ones * 255) < fields.get("number_of_returns", ones * 0)
    return Chunk(x, y, z, classes.astype(np.uint8), ~passed, fields.get("withheld", ones * 0) > 0)


def centre_of(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    return float(np.median(x[:100])), float(np.median(y[:100]))
