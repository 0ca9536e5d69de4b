"""Supervoxels: small connected pieces of a cloud, and which of them touch.

As in Papon et al. (2013) they grow from seeds through adjacent voxels. Here they grow only
downwards, so that none spans the valley between two things. Lengths are whole millimetres.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ml.objects.columns import file_by_column, near_pairs, stable_order

VOXEL = 125  # mm; it divides a metre, so voxels keep to the map's grid
FINEST_SPACING = 150  # mm: voxels thin a denser scan to about this
TOUCH = 2.2  # spacings between adjacent voxels
RADIUS = 2.0  # spacings from a seed
COLUMN_BITS = 8  # columns of 256 mm suit a search for adjacent voxels


class Supervoxels(NamedTuple):
    """Numbered by rising top."""

    of_point: np.ndarray
    centre: np.ndarray  # x, y, height
    top: np.ndarray
    size: np.ndarray  # voxels
    porous: np.ndarray  # voxels that most pulses went on through
    spacing: np.ndarray  # of the pulses
    radius: np.ndarray
    adjacent: np.ndarray  # rows (a, b, height at which they touch), highest first


def find_supervoxels(xyh: np.ndarray, spacing: np.ndarray, last_return: np.ndarray) -> Supervoxels:
    """`xyh` is x, y and height above the ground, none of them negative."""
    cubes = xyh // VOXEL
    keys = cubes[:, 0] << 42 | cubes[:, 1] << 22 | cubes[:, 2]
    _, voxel, count = np.unique(keys, return_inverse=True, return_counts=True)
    centre = _means(voxel, xyh, count)
    rising = stable_order(centre[:, 2])
    porous = (2 * np.bincount(voxel, last_return) < count)[rising]
    rank, voxel_spacing = np.empty_like(rising), np.empty_like(rising)
    rank[rising] = np.arange(len(rising))
    centre, voxel = centre.take(rising, axis=0), rank[voxel]
    voxel_spacing[voxel] = spacing  # the same for all its points
    step = np.maximum(voxel_spacing, FINEST_SPACING)

    reach = (TOUCH * step).astype(np.int64)
    pairs = near_pairs(file_by_column(centre, COLUMN_BITS), reach, rank)
    seed = _grow(pairs, centre, RADIUS * step)
    is_seed = seed == np.arange(len(seed))
    label = (np.cumsum(is_seed) - 1)[seed]
    size = np.bincount(label)
    return Supervoxels(
        of_point=label[voxel],
        centre=_means(label, centre, size),
        top=centre[is_seed, 2],
        size=size,
        porous=np.bincount(label, porous),
        spacing=voxel_spacing[is_seed],
        radius=(RADIUS * step[is_seed]).astype(np.int64),
        adjacent=_adjacency(pairs, label, centre[:, 2]),
    )


def _means(label: np.ndarray, xyh: np.ndarray, count: np.ndarray) -> np.ndarray:
    sums = np.column_stack([np.bincount(label, values) for values in xyh.T])
    return (sums / count[:, None]).astype(np.int64)


def _adjacency(pairs: np.ndarray, label: np.ndarray, height: np.ndarray) -> np.ndarray:
    lower, upper = pairs[label[pairs[:, 0]] != label[pairs[:, 1]], :2].astype(np.int64).T
    # Sorted by both voxels, so that the order owes nothing to how they were filed.
    keys = np.sort(lower << 32 | upper)[::-1]
    lower, upper = keys >> 32, keys & 0xFFFFFFFF
    return np.column_stack([label[lower], label[upper], height[lower]])


@njit(cache=True, nogil=True)
def _grow(pairs: np.ndarray, xyh: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """A voxel takes the seed of its nearest higher neighbour, or is one if that is too far off."""
    seed = np.arange(len(xyh))
    # The squared distance in the high half, and the neighbour in the low: at first, itself.
    nearest = seed + (1 << 62)
    for k in range(len(pairs)):
        a = pairs[k, 0]
        nearest[a] = min(nearest[a], np.int64(pairs[k, 2]) << 32 | pairs[k, 1])
    for a in range(len(xyh) - 1, -1, -1):
        s = seed[nearest[a] & 0xFFFFFFFF]
        dx, dy, dh = xyh[a, 0] - xyh[s, 0], xyh[a, 1] - xyh[s, 1], xyh[a, 2] - xyh[s, 2]
        if dx * dx + dy * dy + dh * dh <= radius[a] ** 2:
            seed[a] = s
    return seed
