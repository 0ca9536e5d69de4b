"""Equation 1 of Xue, Chen and Lu: the least RMSE between two clouds over rigid motions."""

from collections.abc import Sequence

import numpy as np

from ml.objects.icp import SCRATCH_ROWS
from ml.objects.lanes import WIDTH
from ml.objects.pyramids import FULL, Pyramids, pyramids
from ml.objects.search import ROUND, Room, measure, search
from ml.objects.starts import copy_starts, may_be_copies, usual_starts

ROUNDS = np.array(
    [  # keep, source level, target level, passes, margin, tolerance
        (0, 0, 0, 4, 0, 3e-3),
        (16, 1, 2, 6, 1.8, 1e-3),
        (5, 2, 3, 8, 1.25, 1e-3),
        (3, 3, FULL, 6, 1.08, 1e-3),
        (2, FULL, FULL, 40, 1.01, 2e-4),
    ],
    ROUND,
)
POLISH = ROUNDS[-1:]
NO_STARTS = np.empty((0, 3, 4))
SAME = 4e-10  # m², a mean square that is only rounding


def register(
    clouds: Sequence[np.ndarray], pairs: np.ndarray, upright: bool
) -> tuple[np.ndarray, np.ndarray]:
    """One task of `compare_pairs`."""
    shapes = pyramids(clouds, upright)
    # The wider cloud mostly fits the narrower one worse, so that direction goes first.
    width = shapes.variances.sum(axis=1)
    by_width = sorted(range(len(clouds)), key=lambda each: (-width[each], clouds[each].tobytes()))
    rank = np.argsort(by_width)
    swapped = rank[pairs[:, 0]] > rank[pairs[:, 1]]
    ordered = np.where(swapped[:, None], pairs[:, ::-1], pairs)

    there = _Direction(shapes, ordered, upright, np.full(len(pairs), SAME))
    for row in np.flatnonzero(may_be_copies(shapes.levels[:, FULL, 2], shapes.variances, ordered)):
        source, target = ordered[row]
        starts = copy_starts(shapes.cloud(source), shapes.cloud(target), upright)
        if len(starts):
            there.search(starts, POLISH, slice(row, row + 1))
    there.search(usual_starts(upright), ROUNDS)

    # The way back matters only while it is the worse of the two.
    back = _Direction(shapes, ordered[:, ::-1], upright, np.maximum(there.squared, SAME))
    back.poses[:] = _inverse(there.poses)
    back.search(NO_STARTS, POLISH)
    back.search(usual_starts(upright), ROUNDS)

    is_back = back.squared > there.squared
    poses = np.where(is_back[:, None, None], back.poses, there.poses)
    worse = np.where(is_back[:, None], back.pairs, there.pairs)
    rmse = _rmse(shapes, worse, poses)
    poses = np.where((is_back == swapped)[:, None, None], _inverse(poses), poses)
    return rmse, _on_the_map(shapes, pairs, poses)


class _Direction:
    """The best pose yet of each (source, target), and its mean squared distance."""

    def __init__(self, shapes: Pyramids, pairs: np.ndarray, upright: bool, enough: np.ndarray):
        self.shapes, self.pairs, self.enough = shapes, np.ascontiguousarray(pairs), enough
        self.squared = np.full(len(pairs), np.inf)
        self.poses = np.tile(np.eye(3, 4), (len(pairs), 1, 1))
        width = shapes.variances.sum(axis=1, keepdims=True)
        inertia = 1.001 * width - shapes.variances + SAME  # a line has none about itself
        self.plain_steps = np.hstack(
            [np.ones_like(inertia), [not upright, not upright, 1] / inertia]
        )

    def search(self, starts: np.ndarray, rounds: np.ndarray, rows: slice = slice(None)) -> None:
        shapes, room = self.shapes, _room(self.shapes, max(len(starts), 1))
        search(
            shapes.leaves, shapes.levels, shapes.variances, self.plain_steps, self.pairs[rows],
            starts, rounds, room, self.enough[rows], self.squared[rows], self.poses[rows],
        )  # fmt: skip


def _room(shapes: Pyramids, starts: int) -> Room:
    hints = np.empty(shapes.levels[:, FULL, 2].max() + WIDTH, np.float32)
    scratch = np.zeros((SCRATCH_ROWS, 6))
    return Room(np.empty((starts, 3, 4)), np.empty(starts), hints, scratch, np.empty((3, 4)))


def _rmse(shapes: Pyramids, pairs: np.ndarray, poses: np.ndarray) -> np.ndarray:
    rmse, room = np.empty(len(pairs)), _room(shapes, 1)
    measure(shapes.leaves, shapes.levels, shapes.points, shapes.firsts, pairs, poses, room, rmse)
    return rmse


def _inverse(poses: np.ndarray) -> np.ndarray:
    turns = poses[:, :, :3].transpose(0, 2, 1)
    return np.concatenate([turns, -(turns @ poses[:, :, 3:])], axis=2)


def _on_the_map(shapes: Pyramids, pairs: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """Poses from b's frame to a's, as transforms of map coordinates."""
    a, b = pairs.T
    turns = shapes.axes[a] @ poses[:, :, :3] @ shapes.axes[b].transpose(0, 2, 1)
    centres = shapes.centres[:, :, None]
    shifts = centres[a] + shapes.axes[a] @ poses[:, :, 3:] - turns @ centres[b]
    return np.concatenate([turns, shifts], axis=2)
