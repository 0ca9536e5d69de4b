"""Tell the ground from what stands on it."""

from collections.abc import Mapping

import numpy as np
from numba import njit
from scipy import ndimage

REACH = 160.0  # m around a point that may bear on its class
POINTS_AN_OUTLIER, MOST_OUTLIERS = 50, 7  # in a square metre


def lowest_points(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The index of a point for each square metre: the lowest, or nearly so where there are many."""
    if not len(x):
        return np.empty(0, dtype=np.int64)
    column, row = (np.floor(v - np.floor(v.min())).astype(np.int64) for v in (x, y))
    square = row * (column.max() + 1) + column
    counts = np.bincount(square)
    kept = np.minimum(counts // POINTS_AN_OUTLIER, MOST_OUTLIERS) + (counts > 0)
    ends = np.cumsum(kept)
    return _lowest_few(square, z, ends - kept, ends)[ends[counts > 0] - 1]


@njit(cache=True, nogil=True)
def _lowest_few(
    square: np.ndarray, z: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Each square's lowest points in rising order, by insertion."""
    few = np.full(ends[-1], -1)
    for point in range(len(z)):
        start, end = starts[square[point]], ends[square[point]]
        slot = end
        while slot > start and (few[slot - 1] < 0 or z[point] < z[few[slot - 1]]):
            slot -= 1
            if slot + 1 < end:
                few[slot + 1] = few[slot]
            few[slot] = point
    return few


def is_ground(points: Mapping[str, np.ndarray], lowest: Mapping[str, np.ndarray]) -> np.ndarray:
    if not len(points["x"]) or not len(lowest["x"]):
        return np.zeros(len(points["x"]), dtype=bool)
    x0, y0 = np.floor(lowest["x"].min()), np.floor(lowest["y"].min())
    at = (lowest["y"] - y0).astype(int), (lowest["x"] - x0).astype(int)
    z = np.full((at[0].max() + 1, at[1].max() + 1), np.nan)
    z[at] = lowest["z"]

    def filled(z: np.ndarray) -> np.ndarray:
        return z[tuple(ndimage.distance_transform_edt(np.isnan(z), None, False, True))]

    last = filled(z)
    for radius in range(1, 19):
        opened = ndimage.grey_opening(last, 2 * radius + 1)
        z[last - opened > 0.15 * radius] = np.nan
        last = opened
    where = [points["y"] - y0 - 0.5, points["x"] - x0 - 0.5]
    terrain = ndimage.map_coordinates(filled(z), where, order=1, mode="nearest")
    return np.abs(points["z"] - terrain) < 0.25
