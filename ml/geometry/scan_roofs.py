"""The shape of a roof, and its ridge less its eave, from the points on it.

The points are thinned to the highest of each small cell, which drops those on walls, and a plane
is fitted to each window of 3 by 3 cells. Windows on a chimney, a ridge or a step fit none.
"""

import numpy as np
from numba import njit

from ml.geometry.planes import ROUGHEST
from ml.geometry.quantiles import quantile
from ml.geometry.roof_shapes import (
    FLAT,
    FLATTEST_SLANT,
    LEAST_SLANTED_SHARE,
    LOWEST_STEP,
    RIDGE_QUANTILE,
    SLANTED,
    STEPPED,
    STEPPED_EAVE_QUANTILE,
)

SMALLEST_CELL, LARGEST_CELL = 0.7, 1.0  # m; between them, sized to hold a point or two
ENOUGH_WINDOWS = 8
FEWEST_IN_WINDOW = 6  # of 9
FEWEST_WINDOWS = 2  # that make a roof, or one level of it
STEEPEST_SLANT = 3.0  # rise over run: beyond it is a wall
STRAY_SHARE = 0.05  # of the slanted windows may lie above the ridge, on a turret
BAND = LOWEST_STEP / 2  # m: flat windows are counted in such bands of altitude


@njit(cache=True, nogil=True)
def roof_form(
    xyz: np.ndarray, found: np.ndarray, count: int, bounds: np.ndarray
) -> tuple[float, float]:
    """FLAT, STEPPED or SLANTED, and ridge minus eave. NaN where the points show too few planes."""
    width, depth = bounds[2] - bounds[0], bounds[3] - bounds[1]
    side = min(max((width * depth / (count + 1)) ** 0.5, SMALLEST_CELL), LARGEST_CELL)
    rows, columns, scale = int(depth / side) + 4, int(width / side) + 4, 1 / side  # empty rim
    tops = np.full((rows * columns, 3), -np.inf)
    west, south = bounds[0], bounds[1]
    for k in range(count):
        x, y, z = xyz[found[k], 0] - west, xyz[found[k], 1] - south, xyz[found[k], 2]
        cell = (int(y * scale) + 1) * columns + int(x * scale) + 1
        # Ties go by place, so that the order of the points does not matter.
        if z > tops[cell, 2] or (z == tops[cell, 2] and (x, y) > (tops[cell, 0], tops[cell, 1])):
            tops[cell, 0], tops[cell, 1], tops[cell, 2] = x, y, z

    levels, feet, heads = np.empty(len(tops)), np.empty(len(tops)), np.empty(len(tops))
    flat = slanted = 0
    # Windows overlap, so a quarter of them will do, unless the roof is small or cluttered.
    for turn in range(4):
        if flat + slanted >= ENOUGH_WINDOWS:
            break
        for row in range(1 + turn % 2, rows - 1, 2):
            for cell in range(row * columns + 1 + turn // 2, (row + 1) * columns - 1, 2):
                if tops[cell, 2] == -np.inf:
                    continue
                slope, low, high = _fit_window(tops, cell, columns)
                if slope <= FLATTEST_SLANT:
                    levels[flat] = tops[cell, 2]
                    flat += 1
                elif slope <= STEEPEST_SLANT:
                    feet[slanted], heads[slanted] = low, high
                    slanted += 1
    if flat + slanted < FEWEST_WINDOWS:
        return np.nan, np.nan
    if slanted >= LEAST_SLANTED_SHARE * (flat + slanted):
        return SLANTED, _rise(feet[:slanted], heads[:slanted])
    step = _step(levels[:flat])
    return STEPPED if step else FLAT, step


# With no check for division by zero, numba can drop its reference counting from the call.
@njit(cache=True, nogil=True, error_model="numpy")
def _fit_window(tops: np.ndarray, cell: int, columns: int) -> tuple[float, float, float]:
    """The slope around a cell, infinite if that is no plane, and the lowest and highest z there."""
    x, y, z = tops[cell, 0], tops[cell, 1], tops[cell, 2]
    n = sx = sy = sz = xx = xy = yy = xz = yz = zz = low = high = 0.0
    for row in range(-1, 2):
        for column in range(-1, 2):
            j = cell + row * columns + column
            if tops[j, 2] > -np.inf:
                dx, dy, dz = tops[j, 0] - x, tops[j, 1] - y, tops[j, 2] - z
                n, sx, sy, sz = n + 1, sx + dx, sy + dy, sz + dz
                xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
                xz, yz, zz = xz + dx * dz, yz + dy * dz, zz + dz * dz
                low, high = min(low, dz), max(high, dz)
    mx, my, mz = sx / n, sy / n, sz / n
    xx, xy, yy = xx - sx * mx, xy - sx * my, yy - sy * my
    xz, yz, zz = xz - sx * mz, yz - sy * mz, zz - sz * mz
    determinant = xx * yy - xy * xy
    if n < FEWEST_IN_WINDOW or determinant <= 0.02 * (xx + yy) ** 2:
        return np.inf, z, z
    a, b = (xz * yy - yz * xy) / determinant, (yz * xx - xz * xy) / determinant
    # The misfit is taken vertically: across the plane, a step would pass for a steep slope.
    if zz - a * xz - b * yz > ROUGHEST**2 * (n - 3):
        return np.inf, z, z
    return np.sqrt(a * a + b * b), z + low, z + high


@njit(cache=True, nogil=True)
def _rise(feet: np.ndarray, heads: np.ndarray) -> float:
    """Ridge minus eave of the main slopes, without the lean-tos that a wall parts from them."""
    eave, before = quantile(feet.copy(), 0.5), np.inf
    while eave < before:
        before = eave
        for k in range(len(feet)):
            eave = min(eave, feet[k] if heads[k] > eave - LOWEST_STEP else np.inf)
    return quantile(heads, 1 - STRAY_SHARE) - eave


@njit(cache=True, nogil=True)
def _step(z: np.ndarray) -> float:
    """Ridge minus eave of a flat roof's distinct levels, as for a model's faces. 0 for just one."""
    low, high = np.inf, -np.inf
    for value in z:
        low, high = min(low, value), max(high, value)
    if high - low < LOWEST_STEP:
        return 0.0
    bands = np.full((int((high - low) / BAND) + 3, 2), 0.0)
    for value in z:
        bands[int((value - low) / BAND), 0] += 1
        bands[int((value - low) / BAND), 1] += value
    levels, found, windows, summed = np.empty(len(bands)), 0, 0.0, 0.0
    for band in range(len(bands) - 1):
        windows, summed = windows + bands[band, 0], summed + bands[band, 1]
        if bands[band, 0] + bands[band + 1, 0] == 0:
            if windows >= FEWEST_WINDOWS:
                levels[found] = summed / windows
                found += 1
            windows = summed = 0.0
    if found < 2:
        return 0.0
    eave = quantile(levels[: found - 1], STEPPED_EAVE_QUANTILE)
    return max(quantile(levels[:found], RIDGE_QUANTILE) - eave, BAND)
