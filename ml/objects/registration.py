"""Equation 1 of Xue, Chen and Lu: the least RMSE between two clouds over rigid motions."""

from collections.abc import Sequence

import numpy as np


def register(
    clouds: Sequence[np.ndarray], pairs: np.ndarray, upright: bool, give_up: float
) -> tuple[np.ndarray, np.ndarray]:
    rmse, transforms = np.empty(len(pairs)), np.empty((len(pairs), 3, 4))
    for row, (a, b) in enumerate(pairs):
        onto_a, turn, shift = _directed(clouds[b], clouds[a], upright)
        onto_b, back, back_shift = _directed(clouds[a], clouds[b], upright)
        if onto_b > onto_a:
            turn, shift = back.T, -back.T @ back_shift
        rmse[row], transforms[row] = max(onto_a, onto_b), np.column_stack([turn, shift])
    return rmse, transforms


def _directed(
    source: np.ndarray, target: np.ndarray, upright: bool
) -> tuple[float, np.ndarray, np.ndarray]:
    from scipy.spatial import KDTree

    k = 2 if upright else 3
    p, q = source - source.mean(0), target - target.mean(0)
    tree, found = KDTree(q), []
    u, v = (np.linalg.eigh(x[:, :k].T @ x[:, :k])[1] for x in (p, q))
    for signs in np.ndindex(*[2] * k):
        turn, shift = np.eye(3), np.zeros(3)
        turn[:k, :k] = v * (1 - 2 * np.array(signs)) @ u.T
        if np.linalg.det(turn) < 0:
            continue
        for _ in range(10):
            near = q[tree.query(p @ turn.T + shift)[1]]
            left, _, right = np.linalg.svd(near[:, :k].T @ p[:, :k])
            left[:, -1] *= np.sign(np.linalg.det(left @ right))
            turn[:k, :k], shift = left @ right, near.mean(0)
        rmse = float(np.sqrt(np.mean(tree.query(p @ turn.T + shift)[0] ** 2)))
        found.append((rmse, turn, shift + target.mean(0) - turn @ source.mean(0)))
    return min(found, key=lambda each: each[0])
