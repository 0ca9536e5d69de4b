"""Footprints, blocks and loaded models as rings of whole millimetres, many buildings at a time."""

from typing import NamedTuple

import numpy as np
import shapely

MM = 1000
PINCH = 2  # mm by which a footprint shrinks if a courtyard touches its outline


class Shapes(NamedTuple):
    """A shape is made of faces, a face of rings, and a ring of corners. Rings are not closed."""

    corners: np.ndarray  # (n, 3)
    ring: np.ndarray  # of each corner; this and the next three ascend
    face: np.ndarray  # of each ring
    shape: np.ndarray  # of each face
    building: np.ndarray  # of each shape
    letters: np.ndarray  # of each face: R, W, G or ?


def plans(wkb: np.ndarray, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The footprints' polygons in millimetres, wound anticlockwise, and the building of each."""
    exact = shapely.transform(shapely.from_wkb(wkb), lambda xy: (xy - origin[:2]) * MM)
    shapes = shapely.transform(exact, np.round)
    broken = ~shapely.is_valid(shapes)
    shapes[broken] = shapely.set_precision(exact[broken], 1)
    polygons, building = shapely.get_parts(shapes, return_index=True)
    # Four walls would meet in one edge there, which no valid solid has.
    pinched = shapely.get_num_interior_rings(polygons) > 0
    pinched[pinched] = ~shapely.is_simple(shapely.boundary(polygons[pinched]))
    shrunk = shapely.buffer(polygons[pinched], -PINCH, join_style="mitre")
    polygons[pinched] = shapely.set_precision(shrunk, 1)
    polygons, whole = shapely.get_parts(polygons, return_index=True)
    kept = ~shapely.is_empty(polygons)
    return shapely.orient_polygons(polygons[kept]), building[whole][kept]


def footprints(polygons: np.ndarray, building: np.ndarray, ground: np.ndarray) -> Shapes:
    """A shape a building, facing up. `ground` has a level for each building."""
    xy, ring, face = _rings(polygons)
    corners = np.column_stack([xy, ground[building[face[ring]]]])
    owners, shape = np.unique(building, return_inverse=True)
    return Shapes(corners, ring, face, shape, owners, np.full(len(polygons), "?"))


def blocks(
    polygons: np.ndarray, building: np.ndarray, ground: np.ndarray, top: np.ndarray
) -> Shapes:
    """A shape a polygon: its ground, its roof and a wall an edge, all facing out."""
    xy, ring, polygon = _rings(polygons)
    owner = polygon[ring]
    low, high = (np.column_stack([xy, z[building[owner]]]) for z in (ground, top))
    here, ahead = np.arange(len(xy)), following(ring)
    walls = np.stack([low, low[ahead], high[ahead], high], axis=1).reshape(-1, 3)
    backwards = np.lexsort((-here, ring))

    count, rings = len(polygons), len(polygon)
    corners = np.concatenate([low[backwards], high, walls])
    ring = np.concatenate([ring, rings + ring, 2 * rings + np.repeat(here, 4)])
    face = np.concatenate([polygon, count + polygon, 2 * count + here])
    shape = np.concatenate([np.arange(count), np.arange(count), owner])
    letters = np.repeat(["G", "R", "W"], [count, count, len(xy)])

    by_shape = np.argsort(shape, kind="stable")
    face = np.argsort(by_shape)[face]
    by_face = np.argsort(face, kind="stable")
    ring = np.argsort(by_face)[ring]
    by_ring = np.argsort(ring, kind="stable")
    return Shapes(
        corners[by_ring], ring[by_ring], face[by_face], shape[by_shape], building, letters[by_shape]
    )


def models(wkb: np.ndarray, surfaces: np.ndarray, origin: np.ndarray) -> Shapes:
    """A shape for each building with faces, less those faces that are under a millimetre."""
    polygons, building = shapely.get_parts(shapely.from_wkb(wkb), return_index=True)
    letters = np.array(list("".join(filter(None, surfaces))), "U1")
    corners, ring, face = _rings(polygons, origin)
    is_ring = np.bincount(ring, minlength=len(face)) > 2
    is_face = is_ring[np.searchsorted(face, np.arange(len(polygons)))]
    is_ring &= is_face[face]
    owners, shape = np.unique(building[is_face], return_inverse=True)
    return Shapes(
        corners[is_ring[ring]],
        (np.cumsum(is_ring) - 1)[ring[is_ring[ring]]],
        (np.cumsum(is_face) - 1)[face[is_ring]],
        shape,
        owners,
        letters[is_face],
    )


def is_solid(shapes: Shapes) -> np.ndarray:
    """Whether each is one closed shell that faces out: each edge is run once in each direction."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    face = shapes.face[shapes.ring]
    shape, count, ahead = shapes.shape[face], len(shapes.building), following(shapes.ring)
    tail = distinct(shapes.corners, shape)[1]
    edges, reverses = tail * len(tail) + tail[ahead], tail[ahead] * len(tail) + tail
    known, first, uses = np.unique(edges, return_index=True, return_counts=True)
    twin = np.searchsorted(known, reverses).clip(max=len(known) - 1)
    paired = (known[twin] == reverses) & (uses[twin] == 1)

    pairs = (face[paired], face[first[twin[paired]]])
    links = coo_array((np.ones(paired.sum()), pairs), shape=(len(shapes.shape),) * 2)
    _, one_of_each = np.unique(connected_components(links, directed=False)[1], return_index=True)
    shells = np.bincount(shapes.shape[one_of_each], minlength=count)

    near = (shapes.corners - shapes.corners[np.searchsorted(shape, shape)]).astype(float)
    fans = np.cross(near, near[ahead]) * near[np.searchsorted(face, face)]
    outward = np.bincount(shape, fans.sum(axis=1), count) > 0
    return (np.bincount(shape, ~paired, count) == 0) & (shells == 1) & outward


def following(ring: np.ndarray) -> np.ndarray:
    """The position of each corner's successor in its ring."""
    ahead = np.arange(1, len(ring) + 1)
    ahead[np.diff(ring, append=-1) != 0] = np.flatnonzero(np.diff(ring, prepend=-1))
    return ahead


def distinct(corners: np.ndarray, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A position for each distinct corner of each group, by group, and which one each corner is."""
    order = np.lexsort((*corners.T, group))
    keys = np.column_stack([corners, group])[order]
    is_new = np.ones(len(order), bool)
    is_new[1:] = (keys[1:] != keys[:-1]).any(axis=1)
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(is_new) - 1
    return order[is_new], numbers


def _rings(polygons: np.ndarray, origin: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
    """Corners without repeats, the ring of each, and the polygon of each ring.

    With an `origin` the polygons are 3D and in metres. Without, they are plans.
    """
    rings, polygon = shapely.get_rings(polygons, return_index=True)
    corners, ring = shapely.get_coordinates(rings, include_z=origin is not None, return_index=True)
    corners = np.round(corners if origin is None else (corners - origin) * MM).astype(np.int64)
    moves = (corners != corners[following(ring)]).any(axis=1)
    return corners[moves], ring[moves], polygon
