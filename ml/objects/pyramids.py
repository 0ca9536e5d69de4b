"""Clouds made ready for registration: each in its principal axes, at several levels of detail.

A level is a run of leaves in one float32 array. A leaf is 16 points that lie close together:
their x, y, z and weight (0 for padding), then its bounding box. The first leaf of each branch of
eight also holds the box of the branch.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from ml.objects.lanes import WIDTH

X, Y, Z, WEIGHT, BOX = (WIDTH * field for field in range(5))
BRANCH_BOX = BOX + 6
LEAF = 5 * WIDTH
BRANCH = 8 * LEAF
LEVEL_POINTS = (32, 64, 128, 256, 2**62)
FULL = len(LEVEL_POINTS) - 1
SNAP = 1e-5  # m. The search sees no finer, so that rounding in map coordinates cannot steer it.
MOST_POINTS = 3_000_000  # offsets are float32, which is exact up to 2**24


class Pyramids(NamedTuple):
    leaves: np.ndarray
    levels: np.ndarray  # (cloud, level, 3): start and end in `leaves`, and the number of points
    variances: np.ndarray  # (cloud, 3), along the axes
    centres: np.ndarray
    axes: np.ndarray  # (cloud, 3, 3), in columns: the longest first, or with z last if upright
    points: np.ndarray  # unsnapped, in each cloud's frame and in the order of its full level
    firsts: np.ndarray  # where each cloud's points start, and then their end

    def cloud(self, number: int) -> np.ndarray:
        return self.points[self.firsts[number] : self.firsts[number + 1]]


def pyramids(clouds: Sequence[np.ndarray], upright: bool) -> Pyramids:
    counts = np.minimum([[len(cloud)] for cloud in clouds], LEVEL_POINTS)
    lengths = -(-counts // WIDTH) * LEAF
    ends = np.cumsum(lengths).reshape(lengths.shape)
    levels = np.stack([ends - lengths, ends, counts], axis=2)
    leaves = np.zeros(ends[-1, -1], np.float32)
    centres, axes, points = zip(*(_framed(cloud, upright) for cloud in clouds), strict=True)
    variances = np.array([np.einsum("ij,ij->j", each, each)[:3] / len(each) for each in points])
    for each, its_levels in zip(points, levels, strict=True):
        _sort_into_cells(each, np.empty((128, 2), np.int64))
        _fill(leaves, its_levels, each)
    frames, firsts = (np.array(centres), np.array(axes)), np.cumsum([0, *counts[:, FULL]])
    exact = np.concatenate([each[:, 3:] for each in points])
    return Pyramids(leaves, levels, variances, *frames, exact, firsts)


def _framed(cloud: np.ndarray, upright: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centre, the axes, and six columns: each point in that frame, snapped and then exact."""
    if not (0 < len(cloud) <= MOST_POINTS and np.isfinite(cloud).all()):
        raise ValueError(f"A cloud needs 1 to {MOST_POINTS:,} points, all of them finite.")
    exact = np.subtract(cloud.T, cloud[:1].T, dtype=np.float64, order="C")
    near = np.rint(exact / SNAP) * SNAP
    middle = near.mean(axis=1)
    near -= middle[:, None]
    free = 2 if upright else 3
    axes = np.eye(3)
    axes[:free, :free] = np.linalg.eigh(near[:free] @ near[:free].T)[1][:, ::-1]
    along = axes[:, : free - 1].T @ near
    # Skew gives an axis its sign, so that the frame turns with the cloud.
    axes[:, : free - 1] *= np.where((along * along * along).sum(axis=1) < 0, -1, 1)
    axes[:, free - 1] *= np.sign(np.linalg.det(axes))
    return cloud[0] + middle, axes, np.hstack([near.T @ axes, (exact.T - middle) @ axes])


@njit(cache=True, nogil=True)
def _sort_into_cells(points: np.ndarray, stack: np.ndarray) -> None:
    """Reorder points as a k-d tree whose cuts fall between leaves and between branches.

    `stack` has room for the start and end of each run that is still to be cut.
    """
    stack[0, 0], stack[0, 1], depth = 0, len(points), 1
    while depth:
        depth -= 1
        start, end = stack[depth, 0], stack[depth, 1]
        count = end - start
        if count <= 2:
            continue
        axis, widest = 0, -1.0
        for k in range(3):
            low = high = points[start, k]
            for i in range(start, end):
                low, high = min(low, points[i, k]), max(high, points[i, k])
            if high - low > widest:
                axis, widest = k, high - low
        unit = 8 * WIDTH if count > 8 * WIDTH else WIDTH if count > WIDTH else 1
        cut = start + (count + unit - 1) // unit // 2 * unit
        left, right = start, end - 1
        while left < right:  # quickselect
            pivot, i, j = points[cut, axis], left, right
            while i <= j:
                while points[i, axis] < pivot:
                    i += 1
                while points[j, axis] > pivot:
                    j -= 1
                if i <= j:
                    for k in range(6):
                        points[i, k], points[j, k] = points[j, k], points[i, k]
                    i, j = i + 1, j - 1
            left, right = (i if j < cut else left), (j if cut < i else right)
        stack[depth, 1], stack[depth + 1, 0], stack[depth + 1, 1] = cut, cut, end
        depth += 2


@njit(cache=True, nogil=True, error_model="numpy")
def _fill(leaves: np.ndarray, levels: np.ndarray, points: np.ndarray) -> None:
    """Write every level. A coarse one takes the most central point of each run of points."""
    for level in range(len(levels)):
        start, end, count = levels[level, 0], levels[level, 1], levels[level, 2]
        for slot in range((end - start) // LEAF * WIDTH):
            run = min(slot, count - 1)
            first, last = run * len(points) // count, (run + 1) * len(points) // count
            x = y = z = 0.0
            for i in range(first, last):
                x, y, z = x + points[i, 0], y + points[i, 1], z + points[i, 2]
            x, y, z = x / (last - first), y / (last - first), z / (last - first)
            chosen, least = first, np.inf
            for i in range(first, last):
                dx, dy, dz = points[i, 0] - x, points[i, 1] - y, points[i, 2] - z
                away = dx * dx + dy * dy + dz * dz
                if away < 0.999 * least:  # two points always tie: rounding must not choose
                    chosen, least = i, away
            leaf, lane = start + slot // WIDTH * LEAF, slot % WIDTH
            branch = leaf - (leaf - start) % BRANCH
            leaves[leaf + WEIGHT + lane] = (last - first) / len(points) if slot < count else 0.0
            for k in range(3):
                value = np.float32(points[chosen, k])
                leaves[leaf + k * WIDTH + lane] = value
                for box, is_new in (
                    (leaf + BOX + k, lane == 0),
                    (branch + BRANCH_BOX + k, lane == 0 and leaf == branch),
                ):
                    leaves[box] = value if is_new else min(leaves[box], value)
                    leaves[box + 3] = value if is_new else max(leaves[box + 3], value)
