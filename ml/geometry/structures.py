"""Whole structures from the roof pieces of all map cells, and how they lie among the footprints."""

from collections.abc import Mapping

import numpy as np
import shapely
from scipy.spatial import KDTree

from ml.components import components
from ml.geometry.loose_roofs import SUMS, join_groups

SMALLEST = 20.0  # m²
TOUCHING = 1.0  # m: the outlines follow whole squares
NARROWEST_DISC, WIDEST_DISC = 35.0, 200.0  # m of radius
REACH = 2 * WIDEST_DISC
SPACING_RANK = 8  # the distance to this many footprints tells town from country
OVERHANG = 3.0  # m that balconies and canopies reach beyond a footprint
GAP_DISC = 4.0  # m of radius: too large for the gap that a narrow house leaves in a row
SAMPLES = 200  # at most so many places on a roof are tested
SURROUNDINGS = (
    "walled_share",
    "overhang_share",
    "covered_share",
    "loosely_covered_share",
    "widest_view",
)


def whole_structures(pieces: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """A row a structure. The pieces are those of roof_pieces."""
    pairs = shapely.STRtree(pieces["shape"]).query(pieces["shape"], predicate="intersects")
    group = components(pairs[0], pairs[1], len(pieces["shape"]))
    shapes = join_groups(pieces["shape"], group)
    kept = shapely.area(shapes) >= SMALLEST
    height, measured, classed, found = (np.bincount(group, pieces[name])[kept] for name in SUMS)
    return {
        "shape": shapely.normalize(shapely.simplify(shapes[kept], 0)),  # no trace of cell borders
        "area": shapely.area(shapes[kept]),
        "height": height / np.where(measured > 0, measured, np.nan),
        "by_shape": classed < found / 2,
    }


def measure_surroundings(shapes: np.ndarray, footprints: np.ndarray) -> dict[str, np.ndarray]:
    """Each structure's width and SURROUNDINGS, given the footprints within REACH of them."""
    # Smoothed, or the steps of a slanted outline would make it narrower than it is.
    smooth = shapely.buffer(shapely.buffer(shapes, 1, quad_segs=2), -1, quad_segs=2)
    width = 2 * shapely.length(shapely.maximum_inscribed_circle(smooth, 0.05))
    tree, centres = (
        shapely.STRtree(footprints),
        shapely.get_coordinates(shapely.centroid(footprints)),
    )
    rows = np.array([_surroundings(shape, tree, centres) for shape in shapes], dtype=float)
    return {"width": width} | dict(zip(SURROUNDINGS, rows.T, strict=True))


def _surroundings(
    shape: shapely.Geometry, footprints: shapely.STRtree, centres: np.ndarray
) -> tuple[float, ...]:
    """The values of SURROUNDINGS."""
    centres = centres[footprints.query(_box(shape, WIDEST_DISC))]
    if not len(centres):
        return 0, 0, 0, 0, 360
    offsets = centres - shapely.get_coordinates(shape.centroid)
    bearings = np.sort(np.degrees(np.arctan2(offsets[:, 1], offsets[:, 0])))
    widest_view = np.diff(bearings, append=bearings[0] + 360).max()
    spacings = np.sort(np.hypot(*(centres - centres[np.hypot(*offsets.T).argmin()]).T))
    spacing = min(spacings[:SPACING_RANK][-1], WIDEST_DISC)

    places = _lattice(shape, 1)
    places = places[shapely.contains_xy(shape, *places.T)]
    places = places[:: len(places) // SAMPLES + 1]
    rim = shapely.get_coordinates(shapely.segmentize(shape, 1.01))
    walled = _is_near(rim[:: len(rim) // SAMPLES + 1], footprints, TOUCHING)
    overhang = _is_near(places, footprints, OVERHANG)
    if overhang.any():
        overhang[overhang] = ~_is_enclosed(places[overhang], footprints, GAP_DISC)
    covered = loosely = _is_enclosed(places, footprints, NARROWEST_DISC)
    if not covered.all() and spacing > NARROWEST_DISC:
        loosely = covered | _is_enclosed(places, footprints, spacing)
    return walled.mean(), overhang.mean(), covered.mean(), loosely.mean(), widest_view


def _is_near(places: np.ndarray, footprints: shapely.STRtree, reach: float) -> np.ndarray:
    found = footprints.query(shapely.points(places), predicate="dwithin", distance=reach)[0]
    return np.bincount(found, minlength=len(places)) > 0


def _is_enclosed(places: np.ndarray, footprints: shapely.STRtree, radius: float) -> np.ndarray:
    """Whether no disc of this radius can reach the place without touching a footprint.

    Unlike a hull, that follows the bays of the footprints' area and the gaps between its parts.
    """
    extent, step = shapely.multipoints(places), max(radius / 16, 1)
    near = footprints.geometries[footprints.query(_box(extent, 2 * radius))]
    walls = KDTree(shapely.get_coordinates(shapely.segmentize(near, radius / 4)))
    centres = _lattice(_box(extent, radius + step), step)
    free = centres[walls.query(centres, distance_upper_bound=radius)[0] == np.inf]
    return np.asarray(KDTree(free).query(places)[0] > radius + step / 2)


def _box(shape: shapely.Geometry, margin: float) -> shapely.Polygon:
    west, south, east, north = shape.bounds
    return shapely.box(west - margin, south - margin, east + margin, north + margin)


def _lattice(shape: shapely.Geometry, step: float) -> np.ndarray:
    west, south, east, north = shape.bounds
    x, y = np.meshgrid(np.arange(west + 0.5, east, step), np.arange(south + 0.5, north, step))
    return np.column_stack([x.ravel(), y.ravel()])
