"""Valid 2D polygons in the warehouse's coordinate system, or the reason why a shape is none."""

import numpy as np
import shapely
from duckdb import DuckDBPyConnection
from pyproj import CRS
from shapely import GeometryType

from warehouse.crs import FARTHEST, Placement, place
from warehouse.loading.options import Source
from warehouse.messages import counted
from warehouse.readers.rows import Rows

WIDEST_FOOTPRINT = 2500  # m: an airport terminal is under 2 km
POLYGONS = (GeometryType.POLYGON, GeometryType.MULTIPOLYGON)


def read_polygons(
    con: DuckDBPyConnection,
    source: Source,
    rows: Rows,
    given: CRS | None,
    widest: float = WIDEST_FOOTPRINT,
) -> tuple[np.ndarray, Placement | None]:
    """A polygon for each row. Where there is None, `rows.problems` says why."""

    def drop(unusable: np.ndarray, reason: str) -> None:
        for row in np.flatnonzero(unusable):
            rows.problems.setdefault(int(row), reason)
        shapes[unusable] = None

    with np.errstate(invalid="ignore"):  # NaN coordinates, dropped below
        shapes = shapely.from_wkb(rows.wkb, on_invalid="fix")
    drop(shapely.is_missing(shapes) | shapely.is_empty(shapes), "no geometry that can be read")
    drop(shapely.get_dimensions(shapes) != 2, "a point or line, not a polygon")
    drop(~np.isfinite(shapely.length(shapes)), "coordinates that are not numbers")
    present = ~shapely.is_missing(shapes)
    if not present.any():
        return shapes, None

    x, y = np.median(shapely.bounds(shapes[present])[:, :2], axis=0)
    placement = place(con, source.path, rows.crs, given, (x, y))
    source.crs = placement.source.name
    source.notes += placement.notes
    if placement.transformer or shapely.has_z(shapes).any():
        shapes = shapely.transform(shapes, placement.move, interleaved=False)
    bounds = shapely.bounds(shapes)
    drop(~(np.abs(bounds) < FARTHEST).all(axis=1), "coordinates outside the coordinate system")

    is_sound = np.isin(shapely.get_type_id(shapes), POLYGONS) & shapely.is_valid(shapes)
    broken = ~is_sound & ~shapely.is_missing(shapes)
    shapes[broken] = [_repair(shape) for shape in shapes[broken]]
    drop(shapely.area(shapes) < 1e-4, "a polygon without area")
    with np.errstate(invalid="ignore"):
        width = (bounds[:, 2:] - bounds[:, :2]).max(axis=1)
    drop(width > widest, "too large to be a building")
    if repaired := int(np.count_nonzero(broken & ~shapely.is_missing(shapes))):
        source.notes.append(f"Repaired {counted(repaired, 'invalid polygon')}.")
    return shapes, placement


def ids_from_places(shapes: np.ndarray) -> list[str | None]:
    """For a file without ids. Unlike a row number, a place survives sorting and new tiles."""
    centres = shapely.centroid(shapes)
    places = zip(shapely.get_x(centres).tolist(), shapely.get_y(centres).tolist(), strict=True)
    return [None if np.isnan(x) else f"{x:.2f}_{y:.2f}" for x, y in places]


def _repair(shape: shapely.Geometry) -> shapely.Geometry:
    # "structure" keeps overlapping parts whole, where the default would cut the overlap out.
    parts = shapely.get_parts(shapely.make_valid(shape, method="structure", keep_collapsed=False))
    return shapely.union_all(parts[shapely.get_dimensions(parts) == 2])
