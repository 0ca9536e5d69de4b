"""Valid 2D polygons in the warehouse's coordinate system, or the reason why a shape is none."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import shapely
from duckdb import DuckDBPyConnection
from pyproj import CRS
from shapely import GeometryType

from warehouse.crs import FARTHEST, Placement, place
from warehouse.loading.options import Source
from warehouse.messages import counted
from warehouse.readers.rows import Rows

BATCH = 20_000  # rows: as objects, shapes take several times the memory of their WKB
WIDEST_FOOTPRINT = 2500  # m: an airport terminal is under 2 km
POLYGONS = (GeometryType.POLYGON, GeometryType.MULTIPOLYGON)


def read_polygons(
    con: DuckDBPyConnection,
    source: Source,
    rows: Rows,
    given: CRS | None,
    widest: float = WIDEST_FOOTPRINT,
) -> tuple[pa.ChunkedArray, Placement | None]:
    """A polygon for each row, as WKB. Where it is NULL, `rows.problems` says why."""
    count = len(rows.numbers)
    corners = np.empty((count, 2))
    for start, shapes in _batches(rows):
        corners[start : start + BATCH] = shapely.bounds(shapes)[:, :2]
    corners = corners[~np.isnan(corners[:, 0])]
    if not len(corners):
        return pa.chunked_array([pa.nulls(count, pa.large_binary())]), None

    x, y = np.median(corners, axis=0)
    placement = place(con, source.path, rows.crs, given, (x, y))
    source.crs = placement.source.name
    source.notes += placement.notes
    polygons, repaired = [], 0
    for start, shapes in _batches(rows):
        if placement.transformer or shapely.has_z(shapes).any():
            shapes = shapely.transform(shapes, placement.move, interleaved=False)
        repaired += _make_sound(rows, start, shapes, widest)
        polygons.append(pa.array(shapely.to_wkb(shapes), pa.large_binary()))
    rows.wkb = None  # half a gigabyte for 2 M footprints
    if repaired:
        source.notes.append(f"Repaired {counted(repaired, 'invalid polygon')}.")
    return pa.chunked_array(polygons), placement


def ids_from_places(polygons: pa.ChunkedArray) -> list[str | None]:
    """For a file without ids. Unlike a row number, a place survives sorting and new tiles."""
    ids = []
    for batch in polygons.chunks:
        centres = shapely.centroid(shapely.from_wkb(batch.to_numpy(zero_copy_only=False)))
        places = zip(shapely.get_x(centres).tolist(), shapely.get_y(centres).tolist(), strict=True)
        ids += [None if np.isnan(x) else f"{x:.2f}_{y:.2f}" for x, y in places]
    return ids


def _batches(rows: Rows) -> Iterator[tuple[int, np.ndarray]]:
    """Where each batch starts, and its shapes: None for any that cannot become a polygon."""
    wkb = np.asarray(rows.wkb)
    for start in range(0, len(rows.numbers), BATCH):
        with np.errstate(invalid="ignore"):  # NaN coordinates, dropped below
            shapes = shapely.from_wkb(wkb[start : start + BATCH], on_invalid="fix")
        drop = partial(_drop, rows, start, shapes)
        drop(shapely.is_missing(shapes) | shapely.is_empty(shapes), "no geometry that can be read")
        drop(shapely.get_dimensions(shapes) != 2, "a point or line, not a polygon")
        drop(~np.isfinite(shapely.length(shapes)), "coordinates that are not numbers")
        yield start, shapes


def _make_sound(rows: Rows, start: int, shapes: np.ndarray, widest: float) -> int:
    """Repair or drop shapes in place. Returns how many were repaired."""
    drop = partial(_drop, rows, start, shapes)
    bounds = shapely.bounds(shapes)
    drop(~(np.abs(bounds) < FARTHEST).all(axis=1), "coordinates outside the coordinate system")
    is_sound = np.isin(shapely.get_type_id(shapes), POLYGONS) & shapely.is_valid(shapes)
    broken = ~is_sound & ~shapely.is_missing(shapes)
    shapes[broken] = [_repair(shape) for shape in shapes[broken]]
    drop(shapely.area(shapes) < 1e-4, "a polygon without area")
    with np.errstate(invalid="ignore"):
        width = (bounds[:, 2:] - bounds[:, :2]).max(axis=1)
    drop(width > widest, "too large to be a building")
    return int(np.count_nonzero(broken & ~shapely.is_missing(shapes)))


def _drop(rows: Rows, start: int, shapes: np.ndarray, unusable: np.ndarray, reason: str) -> None:
    for row in np.flatnonzero(unusable):
        rows.problems.setdefault(start + int(row), reason)
    shapes[unusable] = None


def _repair(shape: shapely.Geometry) -> shapely.Geometry:
    # "structure" keeps overlapping parts whole, where the default would cut the overlap out.
    parts = shapely.get_parts(shapely.make_valid(shape, method="structure", keep_collapsed=False))
    return shapely.union_all(parts[shapely.get_dimensions(parts) == 2])
