"""Join supervoxels into patches, one for each thing. Lengths are whole millimetres.

A patch is named by its highest supervoxel, so of two patches the lower has the lower number.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ml.objects.columns import file_by_column, near_pairs, passes_over, stable_order
from ml.objects.supervoxels import Supervoxels

SADDLE = 0.85  # of the lower top: things that touch only below this are two
GAP = 1100  # mm without returns that can be bridged, beyond the supervoxels' own radius
GAP_SADDLE = 0.9  # of the lower patch's mean height: bridges lower than this cross a valley
BERTH = 0.6  # spacings: ground seen this near a bridge shows that the gap is open
LEAST_SHADOW = 0.3  # share of the bridges between two patches that must pass over no ground
POROSITY_STEP = 0.15  # patches that differ more are of different stuff, such as metal and leaves
HEIGHT_STEP = 1500  # mm: a low patch is no part of one this much higher
OVERHEAD = 3000  # mm: slanting pulses reach the ground below anything higher
COLUMN_BITS = 9  # columns of 512 mm suit a search as wide as GAP
ROUNDS = 2  # of joining: crumbs to pieces, then pieces to each other


class Bridges(NamedTuple):
    """Pairs of supervoxels that are near each other. `a` is the lower."""

    a: np.ndarray
    b: np.ndarray
    nearness: np.ndarray  # a weight that falls steeply with distance
    breadth: np.ndarray  # a weight that falls gently, so that a broad gap beats a narrow neck
    shadowed: np.ndarray  # no ground was seen between them


def find_patches(pieces: Supervoxels, ground: np.ndarray) -> np.ndarray:
    """The patch of each supervoxel, numbered from 0. `ground` is the ground's points."""
    patch = _flood(pieces.adjacent, pieces.top, SADDLE)
    bridges = _bridges(pieces, patch, ground)
    for _ in range(ROUNDS):
        patch = _rejoin(pieces, patch, bridges)
    return (np.cumsum(patch == np.arange(len(patch))) - 1)[patch]


@njit(cache=True, nogil=True)
def _flood(adjacent: np.ndarray, top: np.ndarray, saddle: float) -> np.ndarray:
    """Connect what touches, from the top down, except across a deep valley between two tops."""
    parent = np.arange(len(top))
    for k in range(len(adjacent)):
        a, b = adjacent[k, 0], adjacent[k, 1]
        while parent[a] != a:
            parent[a] = parent[parent[a]]
            a = parent[a]
        while parent[b] != b:
            parent[b] = parent[parent[b]]
            b = parent[b]
        if adjacent[k, 2] >= saddle * top[min(a, b)]:
            parent[min(a, b)] = max(a, b)
    for a in range(len(top) - 1, -1, -1):
        parent[a] = parent[parent[a]]
    return parent


def _bridges(pieces: Supervoxels, patch: np.ndarray, ground: np.ndarray) -> Bridges:
    centre, radius = pieces.centre, pieces.radius
    rising = stable_order(centre[:, 2])
    reach = GAP + radius[rising]
    pairs = near_pairs(file_by_column(centre[rising], COLUMN_BITS), reach, patch[rising])
    a, b = rising[pairs[:, 0]], rising[pairs[:, 1]]

    low = np.flatnonzero(centre[a, 2] < OVERHEAD)
    ends = centre.take(a[low], axis=0), centre.take(b[low], axis=0)
    berth = (BERTH * pieces.spacing[a[low]]).astype(np.int64)
    shadowed = np.ones(len(a), dtype=bool)
    shadowed[low] = ~passes_over(file_by_column(ground, COLUMN_BITS), *ends, berth)

    # Whole weights add up to the same in any order.
    closeness = 1e6 / np.maximum(pairs[:, 2], radius[a] ** 2)
    breadth = 100 * pieces.size[a] * pieces.size[b] * closeness
    return Bridges(a, b, np.ceil(breadth * closeness), np.ceil(breadth), shadowed)


def _rejoin(pieces: Supervoxels, patch: np.ndarray, bridges: Bridges) -> np.ndarray:
    """Give each patch to the one higher patch, if any, that it continues best across a shadow."""
    apart = patch[bridges.a] != patch[bridges.b]
    a, b, nearness, breadth, shadowed = (column[apart] for column in bridges)
    keys = np.minimum(patch[a], patch[b]) << 32 | np.maximum(patch[a], patch[b])
    keys, pair = np.unique(keys, return_inverse=True)
    lower, higher = keys >> 32, keys & 0xFFFFFFFF

    unlit = np.bincount(pair, nearness * shadowed)
    shadow = unlit / np.bincount(pair, nearness)
    saddle = np.bincount(pair, nearness * shadowed * pieces.centre[a, 2]) / np.maximum(unlit, 1)
    size = np.maximum(np.bincount(patch, pieces.size), 1)
    porosity = np.bincount(patch, pieces.porous) / size
    level = np.bincount(patch, pieces.size * pieces.centre[:, 2]) / size
    top = pieces.top[lower]
    alike = (np.abs(porosity[lower] - porosity[higher]) < POROSITY_STEP) | (saddle > OVERHEAD)
    alike &= (pieces.top[higher] < top + HEIGHT_STEP) | (top > OVERHEAD)
    fits = np.flatnonzero(alike & (shadow > LEAST_SHADOW) & (saddle >= GAP_SADDLE * level[lower]))

    strength = np.bincount(pair, breadth * shadowed) * shadow * saddle
    fits = fits[np.lexsort((-strength[fits], lower[fits]))]
    best = fits[np.diff(lower[fits], prepend=-1) > 0]
    joins = np.column_stack([lower[best], higher[best], top[best]])
    return _flood(joins, pieces.top, 0.0)[patch]
