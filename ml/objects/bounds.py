"""Lower bounds on dissimilarity that hold under every rigid motion.

Two points of P that lie D apart cannot both land on Q if its diameter is less: their errors sum
to at least D - diameter. And if Q lies within r of a line or a plane, P's errors are at least
its own spread around its best line or plane, less r.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

BATCH = 512  # points among which far pairs are sought, so that the time stays linear
SLACK = 1e-5  # m, for rounding


class Extents(NamedTuple):
    """What the bounds need to know of each cloud."""

    counts: np.ndarray
    diameters: np.ndarray
    starts: np.ndarray  # of each cloud's rows in spans
    spans: np.ndarray  # a row a far pair, longest first: its length, and sums of those and squares
    spreads: np.ndarray  # RMS distance from the best plane, and from the best line
    reaches: np.ndarray  # largest distance from a plane, and from a line


def extents(clouds: Sequence[np.ndarray]) -> Extents:
    diameters, spans, spreads, reaches = zip(*map(_measure, clouds), strict=True)
    return Extents(
        np.array([len(cloud) for cloud in clouds]),
        np.array(diameters),
        np.cumsum([0, *map(len, spans)]),
        np.concatenate(spans),
        np.array(spreads),
        np.array(reaches),
    )


def _measure(cloud: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, list[float]]:
    centred = cloud - cloud.mean(axis=0)
    radii = np.linalg.norm(centred, axis=1)
    order = np.argsort(-radii)
    lengths = -np.sort(-_far_pairs(centred[order]))
    spans = np.column_stack([lengths, np.cumsum(lengths), np.cumsum(lengths**2)])
    variances, axes = np.linalg.eigh(centred.T @ centred / len(cloud))
    across = centred @ axes[:, :2]
    across -= (across.min(axis=0) + across.max(axis=0)) / 2
    reaches = [np.abs(across[:, 0]).max(), np.linalg.norm(across, axis=1).max()]
    spreads = np.sqrt(np.cumsum(np.maximum(variances[:2], 0)))
    return _diameter(centred[order], radii[order]), spans, spreads, reaches


@njit(cache=True, nogil=True)
def _apart(points: np.ndarray, i: int, j: int) -> float:
    """Squared."""
    x, y = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]
    return x * x + y * y + (points[i, 2] - points[j, 2]) ** 2


@njit(cache=True, nogil=True)
def _diameter(outer_first: np.ndarray, radii: np.ndarray) -> float:
    longest = 0.0
    for i in range(len(radii)):
        for j in range(i):
            if (radii[i] + radii[j]) ** 2 <= longest:
                break
            longest = max(longest, _apart(outer_first, i, j))
    return np.sqrt(longest)


@njit(cache=True, nogil=True)
def _far_pairs(outer_first: np.ndarray) -> np.ndarray:
    """Lengths of disjoint pairs: each point in turn takes the farthest one that is still free."""
    count = len(outer_first)
    stride = (count + BATCH - 1) // BATCH
    taken, lengths, found = np.zeros(count, np.bool_), np.zeros(count // 2), 0
    for i in range(count):
        if taken[i]:
            continue
        farthest, longest = -1, 0.0
        for j in range(i + stride, count, stride):
            if not taken[j] and _apart(outer_first, i, j) > longest:
                farthest, longest = j, _apart(outer_first, i, j)
        if farthest >= 0:
            taken[farthest], lengths[found] = True, np.sqrt(longest)
            found += 1
    return lengths[:found]


@njit(cache=True, nogil=True)
def lower_bounds(clouds: Extents, a: int, others: np.ndarray) -> np.ndarray:
    """What the dissimilarity between cloud `a` and each of the others is at least."""
    bounds = np.zeros(len(others))
    for k, b in enumerate(others):
        long, short = (a, b) if clouds.diameters[a] > clouds.diameters[b] else (b, a)
        room = clouds.diameters[short]
        low, high = clouds.starts[long], clouds.starts[long + 1]
        while low < high:  # to the first pair that fits
            middle = (low + high) // 2
            low, high = (middle + 1, high) if clouds.spans[middle, 0] > room else (low, middle)
        bound, too_long = 0.0, low - clouds.starts[long]
        if too_long:
            excess = clouds.spans[low - 1, 2] - 2 * room * clouds.spans[low - 1, 1]
            bound = np.sqrt(max(excess + too_long * room**2, 0.0) / (2 * clouds.counts[long]))
        for form in range(2):
            bound = max(bound, clouds.spreads[a, form] - clouds.reaches[b, form])
            bound = max(bound, clouds.spreads[b, form] - clouds.reaches[a, form])
        bounds[k] = max(bound - SLACK, 0.0)
    return bounds
