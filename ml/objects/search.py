"""Search for the best rigid motion: many starts on few points, then few starts on many."""

from typing import NamedTuple

import numpy as np

from ml.objects.icp import PLAIN, descend
from ml.objects.kernels import entry, kernel
from ml.objects.lanes import WIDTH
from ml.objects.pyramids import FULL, LEAF

# One round. The best `keep` distinct poses of the round before go on, if within `margin` times
# the best one's mean square. Each gets up to `passes` passes between the two levels.
ROUND = np.dtype(
    [(name, np.int64) for name in ("keep", "source", "target", "passes")]
    + [(name, np.float64) for name in ("margin", "tolerance")]
)
ALIKE = 0.2  # poses are one if they differ by this share of the mean square


class Room(NamedTuple):
    """Working memory, since the kernels allocate none."""

    poses: np.ndarray  # (starts, 3, 4)
    costs: np.ndarray
    hints: np.ndarray
    scratch: np.ndarray
    trial: np.ndarray


@kernel
def _keep_best(room: Room, count: int, keep: int, margin: float, variances: np.ndarray) -> int:
    """Bring the best distinct poses to the front, and count them."""
    poses, costs = room.poses, room.costs
    for kept in range(min(keep, count)):
        best = kept
        for other in range(kept, count):
            if costs[other] < costs[best]:
                best = other
        if kept and not costs[best] < margin * costs[0]:
            return kept
        costs[kept], costs[best] = costs[best], costs[kept]
        for i in range(3):
            for j in range(4):
                poses[kept, i, j], poses[best, i, j] = poses[best, i, j], poses[kept, i, j]
        for other in range(kept + 1, count):
            apart = 0.0
            for i in range(3):
                for j in range(4):
                    gap = poses[kept, i, j] - poses[other, i, j]
                    apart += gap * gap * (variances[j] if j < 3 else 1.0)
            if apart < ALIKE * costs[kept]:
                costs[other] = np.inf
    return min(keep, count)


@kernel
def _place(starts: np.ndarray, source: np.ndarray, target: np.ndarray, poses: np.ndarray) -> None:
    """Scale the starts' shifts to the clouds' variances: 1 about brings their ends together."""
    for each in range(len(starts)):
        for i in range(3):
            turned = 0.0
            for j in range(3):
                poses[each, i, j] = starts[each, i, j]
                turned += starts[each, i, j] * starts[each, i, j] * source[j]
            one, other = np.sqrt(turned), np.sqrt(target[i])
            poses[each, i, 3] = starts[each, i, 3] * (
                1.5 * abs(one - other) + 0.4 * min(one, other)
            )


@kernel
def _copy(pose: np.ndarray, into: np.ndarray) -> None:
    for i in range(3):
        for j in range(4):
            into[i, j] = pose[i, j]


@entry
def search(
    leaves: np.ndarray, levels: np.ndarray, variances: np.ndarray, plain_steps: np.ndarray,
    pairs: np.ndarray, starts: np.ndarray, rounds: np.ndarray, room: Room,
    enough: np.ndarray, squared: np.ndarray, poses: np.ndarray,
) -> None:  # fmt: skip
    """For each (source, target), lower `squared` and set `poses` until it is `enough`.

    With no `starts`, the pair's own pose is the start.
    """
    for row in range(len(pairs)):
        if squared[row] <= enough[row]:
            continue
        source, target = pairs[row, 0], pairs[row, 1]
        for i in range(6):
            room.scratch[PLAIN, i] = plain_steps[source, i]
        count = max(len(starts), 1)
        _place(starts, variances[source], variances[target], room.poses)
        if len(starts) == 0:
            _copy(poses[row], room.poses[0])
        for number in range(len(rounds)):
            this = rounds[number]
            if number:
                count = _keep_best(room, count, this.keep, this.margin, variances[source])
            is_exact = this.source == FULL and this.target == FULL
            for each in range(count):
                room.costs[each] = cost = descend(
                    leaves, levels[source, this.source], levels[target, this.target],
                    room.poses[each], this.passes, this.tolerance, enough[row] if is_exact else 0.0,
                    room.hints, room.scratch, room.trial,
                )  # fmt: skip
                if is_exact and cost < squared[row]:
                    squared[row] = cost
                    _copy(room.poses[each], poses[row])


@entry
def measure(
    leaves: np.ndarray, levels: np.ndarray, points: np.ndarray, firsts: np.ndarray,
    pairs: np.ndarray, poses: np.ndarray, room: Room, rmse: np.ndarray,
) -> None:  # fmt: skip
    """The RMSE of each (source, target) in float64, so that rounding cannot flatter a pose."""
    for row in range(len(pairs)):
        source, target, pose = pairs[row, 0], pairs[row, 1], poses[row]
        descend(
            leaves, levels[source, FULL], levels[target, FULL], pose, np.int64(1), 0.0, 0.0,
            room.hints, room.scratch, room.trial,
        )  # fmt: skip
        squared, count = 0.0, firsts[source + 1] - firsts[source]
        for i in range(count):
            offset = int(room.hints[i])
            p, q = firsts[source] + i, firsts[target] + offset // LEAF * WIDTH + offset % LEAF
            q = min(q, firsts[target + 1] - 1)  # padding repeats the last point
            x, y, z = points[p, 0], points[p, 1], points[p, 2]
            for k in range(3):
                gap = pose[k, 0] * x + pose[k, 1] * y + pose[k, 2] * z + pose[k, 3] - points[q, k]
                squared += gap * gap
        rmse[row] = np.sqrt(squared / count)
