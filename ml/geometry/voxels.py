"""The volume of a broken solid, by voxels that vote on being inside (after Steuer et al. 2015).

A line through a sound solid crosses an even number of faces, whichever way they are wound. A
line that crosses an odd number has passed through a gap, and has no vote.
"""

import numpy as np

from ml.geometry.crossings import Gridded, windings
from ml.geometry.faces import Faces, sums

ACROSS_THE_DIAGONAL = 90
FEWEST_LAYERS = 64  # with cubes, a wide, low hall would be a few layers high
WELD = 0.02  # m: corners nearer than this are one


def voxel_volume(faces: Faces, building: int) -> float:
    """NaN if the faces enclose nothing."""
    first, end, low, high = _extent(faces, building)
    if (high - low).min() < WELD:
        return np.nan
    gridded, shape, voxel = _in_voxels(faces, first, end, low, high)

    def parity(axis: int, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _parity(gridded, np.flatnonzero(among), shape, axis)

    every = np.ones(end - first, bool)
    inside, leaks = parity(2, every)
    # Many models have no floor: where it is missing, count from the sky down.
    floorless = leaks & ~parity(2, faces.kind[first:end] == "G")[1]
    # Most faces stand upright, so a vertical line meets fewest faults, and outvotes one other.
    votes = 3 * _votes(inside ^ floorless, leaks & ~floorless)
    votes += 2 * _votes(*parity(0, every)) + 2 * _votes(*parity(1, every))
    filled = np.count_nonzero(votes > 0)
    if not votes.all():  # near a missing roof face every line can leak
        patches = (_patches(faces.edges[faces.starts[first] : faces.starts[end]]) - low) / voxel
        filled += np.count_nonzero((votes == 0) & (inside ^ _parity_of_triangles(patches, shape)))
    return float(filled * voxel.prod()) if filled else np.nan


def overlap_volume(faces: Faces, building: int) -> float:
    """What the sum of a sound building's parts counts more than once."""
    first, end, low, high = _extent(faces, building)
    # Off round numbers, or voxels' centres could lie in the very face that two parts share.
    gridded, shape, voxel = _in_voxels(faces, first, end, low - WELD / np.pi, high + WELD / np.e)
    parts = np.abs(windings(gridded, np.arange(end - first), shape, 2)[:-1])
    return float((parts[parts > 1] - 1).sum() * voxel.prod())


def _extent(faces: Faces, building: int) -> tuple[int, int, np.ndarray, np.ndarray]:
    """Where a building's faces begin and end, and the corners of their box."""
    first, end = np.searchsorted(faces.building, [building, building + 1])
    return first, end, faces.low[first:end].min(axis=0), faces.high[first:end].max(axis=0)


def _in_voxels(
    faces: Faces, first: int, end: int, low: np.ndarray, high: np.ndarray
) -> tuple[Gridded, np.ndarray, np.ndarray]:
    """Some faces in a grid over a box, the grid's shape, and a voxel's size."""
    shape = np.ceil((high - low) * ACROSS_THE_DIAGONAL / np.linalg.norm(high - low)).astype(int)
    shape[2] = max(shape[2], FEWEST_LAYERS)
    voxel = (high - low) / shape
    corners = faces.edges[faces.starts[first] : faces.starts[end]]
    edges, starts = (corners - low) / voxel, faces.starts[first : end + 1] - faces.starts[first]
    normal, centre = faces.normal[first:end] * voxel, (faces.centre[first:end] - low) / voxel
    return Gridded(edges, starts, normal, centre), shape, voxel


def _votes(inside: np.ndarray, leaks: np.ndarray) -> np.ndarray:
    return (2 * inside.view(np.int8) - 1) * ~leaks


def _patches(edges: np.ndarray) -> np.ndarray:
    """Triangles that close each gap, from its rim to the rim's middle."""
    from scipy.spatial import KDTree

    from ml.components import components

    corners = edges.reshape(-1, 3)

    def groups(pairs: np.ndarray) -> np.ndarray:
        return components(pairs[:, 0], pairs[:, 1], len(corners))

    ends = groups(KDTree(corners).query_pairs(WELD, output_type="ndarray")).reshape(-1, 2)
    ends, first, uses = np.unique(np.sort(ends), axis=0, return_index=True, return_counts=True)
    is_rim = (uses % 2 == 1) & (ends[:, 0] != ends[:, 1])
    rim, gap = edges[first[is_rim]], groups(ends[is_rim])[ends[is_rim, 0]]
    middle = sums(rim.mean(axis=1), gap, len(corners))[gap] / np.bincount(gap)[gap, None]
    return np.concatenate([rim, middle[:, None]], axis=1)


def _parity_of_triangles(corners: np.ndarray, shape: np.ndarray) -> np.ndarray:
    edges = np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2, 3)
    normal = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    starts, every = 3 * np.arange(len(corners) + 1), np.arange(len(corners))
    return _parity(Gridded(edges, starts, normal, corners.mean(axis=1)), every, shape, 2)[0]


def _parity(
    faces: Gridded, chosen: np.ndarray, shape: np.ndarray, axis: int
) -> tuple[np.ndarray, np.ndarray]:
    """Whether an odd number of faces precede each voxel along an axis, and cross its whole line."""
    odd = (windings(faces, chosen, shape, axis) & 1).view(bool)
    return np.moveaxis(odd[:-1], 0, axis), np.moveaxis(odd[-1:], 0, axis)
