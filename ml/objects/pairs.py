"""Register many pairs of clouds, in tasks that each hold a few of the clouds."""

from collections.abc import Sequence
from itertools import starmap
from typing import Any

import numpy as np

from ml.objects.registration import register
from ml.parallel import Map

BLOCK_POINTS = 250_000  # a task holds the clouds of two blocks
CLOUD_POINTS = 300  # what a cloud costs besides its points, in points
TASK_POINTS = 6_000_000  # summed over a task's pairs: about a second of work
TASKS_A_WORKER = 4


def compare_pairs(
    clouds: Sequence[np.ndarray],
    pairs: np.ndarray,
    run: Map = starmap,
    workers: int = 1,
    upright: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """The dissimilarity of each pair (a, b), and the 3 x 4 transform that lays b on a.

    It is the larger of the two directions' least RMSE over rigid motions, or with `upright` over
    turns about z and shifts.
    """
    pairs = np.asarray(pairs, np.int64).reshape(-1, 2)
    rmse, transforms = np.empty(len(pairs)), np.empty((len(pairs), 3, 4))
    batches = _batches(np.array([len(cloud) for cloud in clouds]), pairs, workers)

    def arguments(rows: np.ndarray) -> tuple[Any, ...]:
        used, local = np.unique(pairs[rows], return_inverse=True)
        return [clouds[each] for each in used], local.reshape(-1, 2), upright

    for rows, result in zip(batches, run(register, map(arguments, batches)), strict=True):
        rmse[rows], transforms[rows] = result
    return rmse, transforms


def _batches(sizes: np.ndarray, pairs: np.ndarray, workers: int) -> list[np.ndarray]:
    """Rows of `pairs`, in batches of like cost that share their clouds."""
    if not len(pairs):
        return []
    costs = sizes + CLOUD_POINTS
    by_size = np.argsort(sizes, kind="stable")  # pairs worth comparing are mostly of like size
    block = np.empty(len(sizes), np.int64)
    block[by_size] = np.cumsum(costs[by_size]) // BLOCK_POINTS
    a, b = block[pairs[:, 0]], block[pairs[:, 1]]
    tile = np.minimum(a, b) * (block.max() + 1) + np.maximum(a, b)
    order = np.argsort(tile, kind="stable")
    work = np.cumsum(costs[pairs[order, 0]] + costs[pairs[order, 1]])
    share = TASK_POINTS if workers == 1 else min(TASK_POINTS, work[-1] / (TASKS_A_WORKER * workers))
    ends = (np.diff(tile[order]) != 0) | (np.diff((work - 1) // share) != 0)
    return np.split(order, np.flatnonzero(ends) + 1)
