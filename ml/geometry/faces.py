"""The faces of 3D models as flat arrays of edges, each building about its own origin."""

from typing import NamedTuple

import numpy as np
import shapely

SMALLEST_FACE = 1e-6  # m²: below it a face has no normal


class Faces(NamedTuple):
    edges: np.ndarray  # (n, 2, 3): from and to; a hole runs against its face's outer ring
    starts: np.ndarray  # face f has edges[starts[f]:starts[f + 1]]
    building: np.ndarray  # of each face, ascending
    kind: np.ndarray  # R, W, G or ?
    area: np.ndarray
    normal: np.ndarray  # (faces, 3): of unit length, and as the face is wound
    centre: np.ndarray  # (faces, 3): a point of the face's plane
    low: np.ndarray  # (faces, 3): the corners of its box
    high: np.ndarray
    origin: np.ndarray  # (buildings, 3): map coordinates would swamp the products of three


def read_faces(wkb: np.ndarray, surfaces: np.ndarray) -> Faces:
    """Leaves out faces that have no area, or a corner that is not a number."""
    shapes = shapely.from_wkb(wkb, on_invalid="ignore")
    polygons, building = shapely.get_parts(shapes, return_index=True)
    counts = np.bincount(building, minlength=len(wkb))
    letters = "".join(
        text if text and len(text) == count else "?" * count
        for text, count in zip(surfaces, counts.tolist(), strict=True)
    )
    rings, face = shapely.get_rings(polygons, return_index=True)
    corners, ring = shapely.get_coordinates(rings, include_z=True, return_index=True)
    sound = ~np.isin(face[ring], face[ring[~np.isfinite(corners).all(axis=1)]])
    corners, ring = corners[sound], ring[sound]
    owner = building[face[ring]]
    origin = np.zeros((len(wkb), 3))
    present, first = np.unique(owner, return_index=True)
    origin[present] = corners[first]
    corners -= origin[owner]

    tails = np.flatnonzero(ring[:-1] == ring[1:])
    edges, ring = corners[np.column_stack([tails, tails + 1])], ring[tails]
    spans = sums(np.cross(edges[:, 0], edges[:, 1]) / 2, ring, len(rings))
    outer = np.searchsorted(face, face)
    backwards = (outer != np.arange(len(rings))) & ((spans * spans[outer]).sum(axis=1) > 0)
    edges[backwards[ring]] = edges[backwards[ring], ::-1]
    spans[backwards] *= -1
    spans = sums(spans, face, len(polygons))
    area = np.linalg.norm(spans, axis=1)

    kept = area > SMALLEST_FACE
    edges = edges[kept[face[ring]]]
    sizes = np.bincount(face[ring], minlength=len(polygons))[kept]
    starts = np.append(0, np.cumsum(sizes))
    return Faces(
        edges,
        starts,
        building[kept],
        np.array(list(letters), dtype="U1")[kept],
        area[kept],
        spans[kept] / area[kept, None],
        np.add.reduceat(edges[:, 0], starts[:-1]) / sizes[:, None],
        np.minimum.reduceat(edges[:, 0], starts[:-1]),
        np.maximum.reduceat(edges[:, 0], starts[:-1]),
        origin,
    )


def sums(rows: np.ndarray, group: np.ndarray, count: int) -> np.ndarray:
    """The sum of each group's rows."""
    return np.column_stack([np.bincount(group, column, count) for column in rows.T]).astype(float)


def total(faces: Faces, values: np.ndarray) -> np.ndarray:
    """The sum over each building's faces."""
    return np.bincount(faces.building, values, len(faces.origin)).astype(float)


def least(faces: Faces, values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """The least value of each building's chosen faces, NaN where it has none."""
    result = np.full(len(faces.origin), np.nan)
    np.fmin.at(result, faces.building[among], values[among])
    return result
