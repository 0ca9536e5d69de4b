"""Which faces of a 3D model are roof, wall and ground, whichever way they are wound."""

import numpy as np
from numba import njit

from ml.geometry.faces import Faces, least

STEEPEST_ROOF = np.radians(80)
CLEARANCE = 0.01  # m: faces nearer than this touch
LOWEST_ROOF = 0.5  # m above the building's lowest point


def is_open_to_the_sky(faces: Faces) -> np.ndarray:
    """Whether a face is no wall, and has no other over it."""
    lying = np.abs(faces.normal[:, 2]) > np.cos(STEEPEST_ROOF)
    return _uncovered(faces, np.flatnonzero(lying))


def classify(faces: Faces, uncovered: np.ndarray, outward: np.ndarray) -> np.ndarray:
    """The faces' letters, with each ? made R, W, G, or U for an underside off the ground.

    `outward` is, for each building, 1 or -1 to turn its normals outward, or 0 if no sign does.
    """
    lying = np.abs(faces.normal[:, 2]) > np.cos(STEEPEST_ROOF)
    bottom = least(faces, faces.low[:, 2], faces.area > 0)[faces.building]
    sign = outward[faces.building]
    raised = faces.high[:, 2] > bottom + LOWEST_ROOF
    faces_up = np.where(sign != 0, sign * faces.normal[:, 2] > 0, uncovered & raised)
    grounded = faces.low[:, 2] <= bottom + LOWEST_ROOF
    guess = np.select([~lying, faces_up, grounded], ["W", "R", "G"], "U")
    return np.where(faces.kind == "?", guess, faces.kind)


@njit(cache=True, nogil=True)
def _uncovered(faces: Faces, lying: np.ndarray) -> np.ndarray:
    uncovered = np.zeros(len(faces.area), dtype=np.bool_)
    first = 0
    for f in lying:
        while faces.building[lying[first]] != faces.building[f]:
            first += 1
        x, y = _point_in(faces, f)
        z = _level(faces, f, x, y) + CLEARANCE
        uncovered[f] = True
        for g in lying[first:]:
            if faces.building[g] != faces.building[f]:
                break
            near = faces.low[g, 0] <= x <= faces.high[g, 0]
            if near and _level(faces, g, x, y) > z and _eastward(faces, g, x, y)[0] % 2:
                uncovered[f] = False
                break
    return uncovered


@njit(cache=True, nogil=True)
def _point_in(faces: Faces, f: int) -> tuple[float, float]:
    """Midway between the face's first two edges from the west: its centre may be in a hole."""
    y = (faces.low[f, 1] + faces.high[f, 1]) / 2
    enters = _eastward(faces, f, -np.inf, y)[1]
    return (enters + _eastward(faces, f, enters, y)[1]) / 2, y


@njit(cache=True, nogil=True)
def _eastward(faces: Faces, f: int, x: float, y: float) -> tuple[int, float]:
    """How many of a face's edges lie east of a place, and the easting of the nearest."""
    count, nearest = 0, np.inf
    for e in range(faces.starts[f], faces.starts[f + 1]):
        x0, y0 = faces.edges[e, 0, 0], faces.edges[e, 0, 1]
        x1, y1 = faces.edges[e, 1, 0], faces.edges[e, 1, 1]
        if (y0 > y) != (y1 > y):
            at = x0 + (y - y0) / (y1 - y0) * (x1 - x0)
            if at > x:
                count, nearest = count + 1, min(nearest, at)
    return count, nearest


@njit(cache=True, nogil=True)
def _level(faces: Faces, f: int, x: float, y: float) -> float:
    dx, dy = x - faces.centre[f, 0], y - faces.centre[f, 1]
    fall = (dx * faces.normal[f, 0] + dy * faces.normal[f, 1]) / faces.normal[f, 2]
    return faces.centre[f, 2] - fall
