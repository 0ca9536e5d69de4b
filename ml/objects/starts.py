"""The poses a search starts from, between two clouds' principal frames."""

from functools import cache
from itertools import permutations, product

import numpy as np

COPY_TOLERANCE = 0.005  # m: a copy may have been rounded in a file
COPY_TRIES = 8  # for each of two points; more fit only in a shape so regular that any will do


def _turn(axis: int, degrees: float) -> np.ndarray:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    about_z = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    return np.roll(about_z, axis + 1, (0, 1))


def _poses(turns: list[np.ndarray], shifts: list[tuple[int, int, int]]) -> list[np.ndarray]:
    return [np.column_stack([turn, shift]) for turn in turns for shift in shifts]


@cache
def usual_starts(upright: bool) -> np.ndarray:
    """Like axes together and shifted along them, then unlike axes, which round shapes need."""
    still, shifts = [(0, 0, 0)], [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)]
    if upright:
        turns = [_turn(2, degrees) for degrees in range(0, 360, 15)]
        return np.array(
            _poses(turns, still) + _poses(turns[::12], [*shifts, (0, 0, 1), (0, 0, -1)])
        )
    signs = [np.diag(each) for each in product((1.0, -1.0), repeat=3)]
    either_hand = [each[list(order)] for order in permutations(range(3)) for each in signs]
    turns = [each for each in either_hand if np.linalg.det(each) > 0]
    flips = turns[:4]
    between = [
        _turn(axis, degrees) @ flip for axis in (0, 2) for degrees in (45, -45) for flip in flips
    ]
    return np.array(_poses(turns + between, still) + _poses(flips, shifts))


def may_be_copies(counts: np.ndarray, variances: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    a, b = pairs.T
    spreads = np.sqrt(variances)
    alike = np.abs(spreads[a] - spreads[b]).max(axis=1) < COPY_TOLERANCE / 5
    return alike & (counts[a] == counts[b])


def copy_starts(source: np.ndarray, target: np.ndarray, upright: bool) -> np.ndarray:
    """The turns that could lay a centred cloud on a copy of it, however vague its axes are.

    Two outlying points fix a turn, and their copies are known by their distances from the centre.
    """
    if upright:
        pole, poles = np.eye(3)[2], np.eye(3)[2:]
    else:
        radii = np.linalg.norm(source, axis=1)
        pole = source[radii.argmax()]
        poles = _closest(target, np.abs(np.linalg.norm(target, axis=1) - radii.max()))
    along, out = _cylindrical(source, pole)
    side, turns = out.argmax(), []
    if out[side] < 1e-6:  # a point or a line, whose axes are enough
        return np.empty((0, 3, 4))
    frame = _frame(pole, source[side])
    for other in poles:
        its_along, its_out = _cylindrical(target, other)
        misfit = np.hypot(its_along - along[side], its_out - out[side])
        sides = _closest(target, np.where(its_out < 1e-7, np.inf, misfit))
        turns += [_frame(other, each).T @ frame for each in sides]
    return np.array(_poses(turns, [(0, 0, 0)])).reshape(-1, 3, 4)


def _closest(points: np.ndarray, misfit: np.ndarray) -> np.ndarray:
    best = np.argsort(misfit, kind="stable")[:COPY_TRIES]
    return points[best[misfit[best] < COPY_TOLERANCE]]


def _cylindrical(points: np.ndarray, pole: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    unit = pole / max(float(np.linalg.norm(pole)), 1e-300)
    return points @ unit, np.linalg.norm(np.cross(points, unit), axis=1)


def _frame(pole: np.ndarray, side: np.ndarray) -> np.ndarray:
    normal = np.cross(pole, side)
    axes = np.array([pole, normal, np.cross(pole, normal)])
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)
