"""From a scan's own coordinates to millimetres on the warehouse's map, stored or linked alike."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyproj import Transformer

from warehouse.crs import FARTHEST
from warehouse.errors import CitytwinError
from warehouse.point_rows import millimetres
from warehouse.readers.scan import Chunk


class Conversion(NamedTuple):
    systems: tuple[str, str] | None  # from and to, where they differ
    xy_unit: float  # what x and y are multiplied by, before that
    z_unit: float


def converted(chunk: Chunk, how: Conversion, path: Path) -> Chunk:
    """It uses up the chunk that it is given."""
    x, y, z = (np.require(values, np.float64, ["C", "W"]) for values in chunk[:3])
    if how.xy_unit != 1:
        x, y = x * how.xy_unit, y * how.xy_unit
    if how.systems:
        x, y = _transformer(*how.systems).transform(x, y)
    if how.z_unit != 1:
        z = z * how.z_unit
    if not all(values.min() > -FARTHEST and values.max() < FARTHEST for values in (x, y, z)):
        raise CitytwinError(
            f"{path} has points that lie outside its coordinate system. Check --crs, and "
            "its columns, or the scale and offset in its header."
        )
    return chunk._replace(x=millimetres(x), y=millimetres(y), z=millimetres(z))


def extent_of(chunk: Chunk) -> tuple[float, float, float, float]:
    """West, south, east and north of converted points, in metres."""
    edges = np.array([chunk.x.min(), chunk.y.min(), chunk.x.max(), chunk.y.max()]) / 1000
    return tuple(edges.tolist())


@cache
def _transformer(source: str, target: str) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)
