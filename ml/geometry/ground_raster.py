"""Rasters of square metres for the ground filter. NaN is a square with no height."""

from collections.abc import Iterator

import numpy as np
from numba import njit
from scipy import ndimage

POINTS_AN_OUTLIER, MOST_OUTLIERS = 50, 7  # in a square
SMOOTHING_ROUNDS = 6


def squares_of(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A number for the square of each point. Squares lie on the map's whole metres."""
    west, south = np.floor(x.min()), np.floor(y.min())
    return _squares(x, y, west, south, int(x.max() - west) + 1)


@njit(cache=True, nogil=True)
def _squares(x: np.ndarray, y: np.ndarray, west: float, south: float, width: int) -> np.ndarray:
    squares = np.empty(len(x), dtype=np.int64)
    for k in range(len(x)):
        squares[k] = int(y[k] - south) * width + int(x[k] - west)
    return squares


def lowest_points(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The index of a point for each square: the lowest, or nearly so where there are many."""
    if not len(x):
        return np.empty(0, dtype=np.int64)
    square = squares_of(x, y)
    counts = np.bincount(square)
    kept = np.minimum(counts // POINTS_AN_OUTLIER, MOST_OUTLIERS) + (counts > 0)
    ends = np.cumsum(kept)
    return _lowest_few(square, x, y, z, ends - kept, ends)[ends[counts > 0] - 1]


@njit(cache=True, nogil=True)
def _lowest_few(
    square: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    z: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
) -> np.ndarray:
    """Each square's lowest points in rising order, by insertion. Ties go by place."""
    few = np.full(ends[-1], -1)
    for point in range(len(z)):
        start, end = starts[square[point]], ends[square[point]]
        slot = end
        while slot > start:
            other = few[slot - 1]
            if other >= 0 and (z[point], x[point], y[point]) >= (z[other], x[other], y[other]):
                break
            slot -= 1
            if slot + 1 < end:
                few[slot + 1] = few[slot]
            few[slot] = point
    return few


def inpainted(z: np.ndarray) -> np.ndarray:
    """Gaps spanned as by a membrane, from coarse to fine. At least one square has a height."""
    gap = np.isnan(z)
    if not gap.any():
        return z
    rows, columns = z.shape

    def halved(raster: np.ndarray) -> np.ndarray:
        even = np.pad(raster, ((0, rows % 2), (0, columns % 2)))
        return even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2]

    with np.errstate(invalid="ignore"):
        coarse = halved(np.where(gap, 0, z)) / halved((~gap).astype(z.dtype))
    filled = np.where(gap, inpainted(coarse).repeat(2, 0).repeat(2, 1)[:rows, :columns], z)
    for _ in range(SMOOTHING_ROUNDS):
        padded = np.pad(filled, 1, mode="edge")
        across = padded[:-2] + padded[1:-1] + padded[2:]
        filled = np.where(gap, (across[:, :-2] + across[:, 1:-1] + across[:, 2:]) / 9, z)
    return filled


def openings(z: np.ndarray, largest: int) -> Iterator[np.ndarray]:
    """For radius 1, 2 and so on, the surface less whatever is narrower than such an octagon."""
    eroded = z
    for radius in range(1, largest + 1):
        eroded = _spread(eroded, np.minimum, radius)
        opened = eroded
        for step in range(1, radius + 1):
            opened = _spread(opened, np.maximum, step)
        yield opened


def _spread(z: np.ndarray, pick: np.ufunc, step: int) -> np.ndarray:
    """The pick of each square's neighbours. Eight and four of them by turns make an octagon."""
    out = z.copy()
    pick(out[1:], z[:-1], out=out[1:])
    pick(out[:-1], z[1:], out=out[:-1])
    if step % 2:
        z = out.copy()
    pick(out[:, 1:], z[:, :-1], out=out[:, 1:])
    pick(out[:, :-1], z[:, 1:], out=out[:, :-1])
    return out


def sampled(raster: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Bilinear, at metres from the raster's corner."""
    return _bilinear(np.pad(raster, 1, mode="edge"), x, y)


@njit(cache=True, nogil=True)
def _bilinear(padded: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    # Every point comes through here, and map_coordinates of scipy is slower.
    values = np.empty(len(x), dtype=np.float32)
    for k in range(len(x)):
        u = min(max(x[k] + 0.5, 0.0), padded.shape[1] - 1.5)
        v = min(max(y[k] + 0.5, 0.0), padded.shape[0] - 1.5)
        column, row = int(u), int(v)
        u, v = u - column, v - row
        south = padded[row, column] * (1 - u) + padded[row, column + 1] * u
        north = padded[row + 1, column] * (1 - u) + padded[row + 1, column + 1] * u
        values[k] = south * (1 - v) + north * v
    return values


def gradients(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rise a metre to the east and to the north. np.gradient refuses a raster of one row."""
    padded = np.pad(z, 1, mode="reflect", reflect_type="odd")
    return (padded[1:-1, 2:] - padded[1:-1, :-2]) / 2, (padded[2:, 1:-1] - padded[:-2, 1:-1]) / 2


def nearest(numbers: np.ndarray) -> np.ndarray:
    """Each square of -1 takes the number of the nearest other one."""
    found = ndimage.distance_transform_edt(numbers < 0, return_distances=False, return_indices=True)
    return numbers[tuple(found)]
