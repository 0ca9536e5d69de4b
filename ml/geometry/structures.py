"""Whole structures from the roof pieces of all map cells, and how they lie among the footprints."""

from collections.abc import Mapping

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ml.geometry.loose_roofs import join_groups

SMALLEST = 15.0  # m²
TOUCHING = 1.0  # m: the outlines follow whole squares
NARROWEST_DISC, WIDEST_DISC = 35.0, 200.0  # m of radius
SPACING_RANK = 8  # the distance to this many footprints tells town from country
SAMPLES = 200  # about so many places on a roof are tested


def whole_structures(
    pieces: Mapping[str, np.ndarray], footprints: shapely.STRtree
) -> dict[str, np.ndarray]:
    """A row a structure. The pieces are those of roof_pieces."""
    pairs = shapely.STRtree(pieces["shape"]).query(pieces["shape"], predicate="intersects")
    graph = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(len(pieces["shape"]),) * 2)
    group = connected_components(graph, directed=False)[1]
    shapes = join_groups(pieces["shape"], group)
    kept = shapely.area(shapes) >= SMALLEST
    height, measured, classed, found = (
        np.bincount(group, pieces[name])[kept]
        for name in ("height", "measured", "classed", "found")
    )
    shapes = shapely.normalize(shapely.simplify(shapes[kept], 0))  # no trace of the cells' borders
    places = np.array([_place(shape, footprints) for shape in shapes]).reshape(-1, 4)
    # Smoothed, or the steps of a slanted outline would make it narrower than it is.
    smooth = shapely.buffer(shapely.buffer(shapes, 1, quad_segs=2), -1, quad_segs=2)
    return {
        "shape": shapes,
        "area": shapely.area(shapes),
        "width": 2 * shapely.length(shapely.maximum_inscribed_circle(smooth, 0.05)),
        "height": height / np.where(measured > 0, measured, np.nan),
        "by_shape": classed < found / 2,
        "walled_share": places[:, 0],
        "covered_share": places[:, 1],
        "loosely_covered_share": places[:, 2],
        "widest_view": places[:, 3],
    }


def _place(shape: shapely.Geometry, footprints: shapely.STRtree) -> tuple[float, ...]:
    near = footprints.geometries[footprints.query(_box(shape, WIDEST_DISC))]
    if not len(near):
        return 0, 0, 0, 360
    centres = shapely.bounds(near).reshape(-1, 2, 2).mean(axis=1)
    offsets = centres - shapely.get_coordinates(shape.centroid)
    bearings = np.sort(np.degrees(np.arctan2(offsets[:, 1], offsets[:, 0])))
    widest_view = np.diff(bearings, append=bearings[0] + 360).max()
    spacings = np.sort(np.hypot(*(centres - centres[np.hypot(*offsets.T).argmin()]).T))
    spacing = min(spacings[:SPACING_RANK][-1], WIDEST_DISC)
    covered = loosely = _covered_share(shape, footprints, NARROWEST_DISC)
    if covered < 1 and spacing > NARROWEST_DISC:
        loosely = max(_covered_share(shape, footprints, spacing), covered)
    return _walled_share(shape, footprints), covered, loosely, widest_view


def _walled_share(shape: shapely.Geometry, footprints: shapely.STRtree) -> float:
    rim = shapely.points(shapely.get_coordinates(shapely.segmentize(shape, 1.01)))
    walled = footprints.query(rim, predicate="dwithin", distance=TOUCHING)[0]
    return len(np.unique(walled)) / len(rim)


def _covered_share(shape: shapely.Geometry, footprints: shapely.STRtree, radius: float) -> float:
    """The share that a disc of this radius cannot reach without touching a footprint.

    Unlike a hull, that follows the bays of the footprints' area and the gaps between its parts.
    """
    near = footprints.geometries[footprints.query(_box(shape, 2 * radius))]
    if not len(near):
        return 0
    walls = KDTree(shapely.get_coordinates(shapely.segmentize(near, radius / 4)))
    centres = _lattice(_box(shape, radius), radius / 16)
    free = centres[walls.query(centres, distance_upper_bound=radius)[0] == np.inf]
    if not len(free):
        return 1
    places = _lattice(shape, max(np.sqrt(shape.area / SAMPLES), 1))
    places = places[shapely.contains_xy(shape, *places.T)]
    return float(np.sum(KDTree(free).query(places)[0] > radius) / max(len(places), 1))


def _box(shape: shapely.Geometry, margin: float) -> shapely.Polygon:
    west, south, east, north = shape.bounds
    return shapely.box(west - margin, south - margin, east + margin, north + margin)


def _lattice(shape: shapely.Geometry, step: float) -> np.ndarray:
    west, south, east, north = shape.bounds
    x, y = np.meshgrid(np.arange(west + 0.5, east, step), np.arange(south + 0.5, north, step))
    return np.column_stack([x.ravel(), y.ravel()])
