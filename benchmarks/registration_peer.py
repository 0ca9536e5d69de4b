"""Equation 1 with small_gicp, on one thread.

It gets what helps citytwin, wherever its interface allows: principal frames, the same starts,
trees built once, and no search of the way back when the inverse motion already settles it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import small_gicp
from scipy.spatial import KDTree

from ml.objects.starts import usual_starts

ALL = 10**9  # points


@dataclass(frozen=True)
class Round:
    keep: int  # of the poses so far
    source_points: int
    target_points: int
    iterations: int
    epsilon: float  # m and radians

    def __str__(self) -> str:
        source, target = (n if n < ALL else "all" for n in (self.source_points, self.target_points))
        return f"{self.keep} x {self.iterations} steps, {source} on {target} points"


@dataclass(frozen=True)
class Setting:
    starts: str
    rounds: tuple[Round, ...]

    def __str__(self) -> str:
        return f"{self.starts}: " + "; ".join(map(str, self.rounds))


def _starts() -> dict[str, np.ndarray]:
    free, level = usual_starts(False), usual_starts(True)
    flips, lengthwise = free[:4], free[free[:, 0, 3] != 0]
    return {
        "headings": level[[0, 12]],
        "headings, shifts": np.concatenate([level[[0, 12]], level[level[:, 0, 3] != 0]]),
        "flips": flips,
        "flips, shifts": np.concatenate([flips, lengthwise]),
        "axes": free[:24],
        "axes, shifts": np.concatenate([free[:24], lengthwise]),
        "citytwin's": free,
    }


STARTS = _starts()


def multi_starts(names: list[str]) -> list[Setting]:
    """Every start on all points: to the end, or for a few steps and then the best to the end."""
    settings = []
    for name in names:
        count = len(STARTS[name])
        for steps, keep in product((3, 8), (2, 6)):
            rounds = Round(count, ALL, ALL, steps, 1e-2), Round(keep, ALL, ALL, 60, 1e-3)
            settings.append(Setting(name, rounds))
        settings += [Setting(name, (Round(count, ALL, ALL, 60, e),)) for e in (1e-2, 1e-3)]
    return settings


def coarse_to_fine(
    names: list[str],
    firsts: list[tuple[int, int]],
    seconds: list[tuple[int, int]],
    lasts: list[Round],
) -> list[Setting]:
    """Every mix of starts, (points, steps) to screen them, (poses, points) to refine, and end."""
    settings = []
    for name, (few, steps), (keep, more), last in product(names, firsts, seconds, lasts):
        first = Round(len(STARTS[name]), few, 8 * few, steps, 1e-2)
        settings.append(Setting(name, (first, Round(keep, more, ALL, 30, 3e-3), last)))
    return settings


class Shape:
    """A cloud in its principal frame, with a tree for each level of detail."""

    def __init__(self, cloud: np.ndarray, setting: Setting):
        points = cloud - cloud.mean(axis=0)
        free = 2 if setting.starts.startswith("headings") else 3
        axes = np.eye(3)
        axes[:free, :free] = np.linalg.eigh(points[:, :free].T @ points[:, :free])[1][:, ::-1]
        axes[:, 0] *= np.linalg.det(axes)
        self.points = points @ axes
        self.variances = self.points.var(axis=0)
        sources = {each.source_points for each in setting.rounds}
        targets = {each.target_points for each in setting.rounds}
        self.clouds = {n: small_gicp.PointCloud(self._spread(n)) for n in sources | targets}
        self.trees = {n: small_gicp.KdTree(self.clouds[n]) for n in targets}

    def _spread(self, count: int) -> np.ndarray:
        """Evenly along a k-d order, which keeps the density as voxel means would not."""
        if count >= len(self.points):
            return self.points
        order = KDTree(self.points, leafsize=4).indices
        return self.points[order[((np.arange(count) + 0.5) * len(order) / count).astype(int)]]


def compare_pairs(clouds: list[np.ndarray], pairs: np.ndarray, setting: Setting) -> Iterator[float]:
    shape = cache(lambda number: Shape(clouds[number], setting))
    return (_dissimilarity(shape(a), shape(b), setting) for a, b in pairs)


def _dissimilarity(a: Shape, b: Shape, setting: Setting) -> float:
    if a.variances.sum() < b.variances.sum():
        a, b = b, a
    pose = _best(a, b, _placed(a, b, setting), setting.rounds)
    there, inverse = _rmse(a, b, pose), np.linalg.inv(pose)
    if _rmse(b, a, inverse) <= there:
        return there
    back = _rmse(b, a, _best(b, a, [inverse], setting.rounds[-1:]))
    if back <= there:
        return there
    return max(there, min(back, _rmse(b, a, _best(b, a, _placed(b, a, setting), setting.rounds))))


def _placed(source: Shape, target: Shape, setting: Setting) -> list[np.ndarray]:
    starts = STARTS[setting.starts]
    one, other = np.sqrt(starts[:, :, :3] ** 2 @ source.variances), np.sqrt(target.variances)
    poses = np.tile(np.eye(4), (len(starts), 1, 1))
    poses[:, :3] = starts
    poses[:, :3, 3] *= 1.5 * abs(one - other) + 0.4 * np.minimum(one, other)
    return list(poses)


def _best(
    source: Shape, target: Shape, poses: list[np.ndarray], rounds: tuple[Round, ...]
) -> np.ndarray:
    for each in rounds:
        clouds = target.clouds[each.target_points], source.clouds[each.source_points]
        options = "ICP", 1e3, 1, each.iterations, each.epsilon, each.epsilon  # no outliers
        tree = target.trees[each.target_points]
        results = [small_gicp.align(*clouds, tree, pose, *options) for pose in poses[: each.keep]]
        poses = [result.T_target_source for result in sorted(results, key=lambda r: r.error)]
    return poses[0]


def _rmse(source: Shape, target: Shape, pose: np.ndarray) -> float:
    moved = source.points @ pose[:3, :3].T + pose[:3, 3]
    squared = target.trees[ALL].batch_nearest_neighbor_search(moved)[1]
    return (sum(squared) / len(squared)) ** 0.5
