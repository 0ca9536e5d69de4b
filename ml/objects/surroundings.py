"""What the scan around a point says: the level of the ground, and the spacing of the pulses.

Lengths are whole millimetres, summed on squares of the map's own metre grid, so neither the order
of the points nor the extent of the scan changes a result.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

GROUND_REACHES = (1, 2, 4, 8)  # m: a square with no ground takes the mean of the nearest that have
SPACING_REACH = 4  # m


class Surroundings(NamedTuple):
    """Rasters of 1 m squares, indexed [x, y] from the origin of the points."""

    ground: np.ndarray  # NaN far from any ground point
    shadow: np.ndarray  # no pulse reached the ground here
    spacing: np.ndarray


def survey(xyz: np.ndarray, is_ground: np.ndarray, last_return: np.ndarray) -> Surroundings:
    """x and y are at least 1 m from the origin."""
    shape = (int(xyz[:, 0].max()) // 1000 + 2, int(xyz[:, 1].max()) // 1000 + 2)
    tallies = np.zeros((3, *shape), dtype=np.int64)
    _tally(xyz, is_ground, last_return, tallies)
    pulses, counts, sums = tallies
    with np.errstate(invalid="ignore"):
        ground = sums / counts
        for reach in GROUND_REACHES:
            around = _sums_within(sums, reach) / _sums_within(counts, reach)
            ground = np.where(np.isnan(ground), around, ground)
    # Water and the edge of the scan return nothing, which makes the rest no sparser.
    area = np.maximum(_sums_within(pulses > 0, SPACING_REACH), 1)
    spacing = 1000 * np.sqrt(area / np.maximum(_sums_within(pulses, SPACING_REACH), 1))
    return Surroundings(ground, counts == 0, spacing.astype(np.int64))


@njit(cache=True, nogil=True)
def heights_above(xyz: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Each point's height above the ground, which is interpolated between the squares' centres."""
    heights = np.empty(len(xyz))
    for p in range(len(xyz)):
        x, y = xyz[p, 0] - 500, xyz[p, 1] - 500
        i, j, u, v = x // 1000, y // 1000, x % 1000 / 1000, y % 1000 / 1000
        west = ground[i, j] * (1 - v) + ground[i, j + 1] * v
        east = ground[i + 1, j] * (1 - v) + ground[i + 1, j + 1] * v
        heights[p] = np.rint(xyz[p, 2] - west * (1 - u) - east * u)
    return heights


@njit(cache=True, nogil=True)
def _tally(xyz: np.ndarray, is_ground: np.ndarray, last: np.ndarray, tallies: np.ndarray) -> None:
    for p in range(len(xyz)):
        i, j = xyz[p, 0] // 1000, xyz[p, 1] // 1000
        tallies[0, i, j] += last[p]
        tallies[1, i, j] += is_ground[p]
        tallies[2, i, j] += is_ground[p] * xyz[p, 2]


def _sums_within(raster: np.ndarray, reach: int) -> np.ndarray:
    side = 2 * reach + 1
    totals = np.pad(raster, (reach + 1, reach)).cumsum(axis=0).cumsum(axis=1)
    strips = totals[side:] - totals[:-side]
    return strips[:, side:] - strips[:, :-side]
