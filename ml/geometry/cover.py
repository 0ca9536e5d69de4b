"""A scan as a raster of square metres, and how much of each footprint it shows as open ground."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numba import njit

from ml.geometry.grid import edges_between, is_inside, is_within
from ml.geometry.ground_raster import nearest
from ml.geometry.heights import INSET
from ml.geometry.outlines import Outlines
from ml.point_classes import BUILDING, GROUND, HIGH_NOISE, LOW_NOISE, UNCLASSIFIED, WATER

HEADROOM = 2.0  # m; cars, rubble and shrubs stay below it, and roofs above
BLOCK = 4  # m, over which the ground's level is averaged
COUNTS = ("squares", "ground_squares", "open_squares", "clear_squares")


class Cover(NamedTuple):
    """Rasters whose row 0 is in the south. Their corner is at whole metres."""

    west: float
    south: float
    ground: np.ndarray  # altitude of the lowest ground point, or inf
    top: np.ndarray  # of the highest point, or -inf
    roof: np.ndarray  # of the highest point in the building class, or -inf
    low: np.ndarray  # of the lowest unclassified last return, or inf
    lead: np.ndarray  # points in the building class, less those on the ground
    square_of: np.ndarray  # for each point, its index in the flattened rasters


def scan_cover(points: Mapping[str, np.ndarray]) -> Cover:
    x, y = points["x"], points["y"]
    west, south = (float(BLOCK * (each.min() // BLOCK)) for each in (x, y))
    shape = [BLOCK * int(span // BLOCK + 1) for span in (y.max() - south, x.max() - west)]
    ground, top, roof, low = (
        np.full(shape, empty, dtype=np.float32) for empty in (np.inf, -np.inf, -np.inf, np.inf)
    )
    lead, square_of = np.zeros(shape, dtype=np.int32), np.empty(len(x), dtype=np.int32)
    cover = Cover(west, south, ground, top, roof, low, lead, square_of)
    _tally(cover, x, y, points["z"], points["classification"], points["last_return"])
    return cover


def ground_levels(cover: Cover) -> np.ndarray:
    """The ground's altitude in every square, from the nearest that shows any. NaN if none does."""
    rows, columns = cover.ground.shape
    known = cover.ground < np.inf
    if not known.any():
        return np.full_like(cover.ground, np.nan)

    def block_sums(raster: np.ndarray) -> np.ndarray:
        strips = raster.reshape(rows // BLOCK, BLOCK, columns).sum(axis=1)
        return np.sum([strips[:, k::BLOCK] for k in range(BLOCK)], axis=0)

    counts = block_sums(known)
    means = (block_sums(np.where(known, cover.ground, 0)) / np.maximum(counts, 1)).astype("f4")
    owners = nearest(np.where(counts > 0, np.arange(counts.size).reshape(counts.shape), -1))
    return np.where(known, cover.ground, means.ravel()[owners].repeat(BLOCK, 0).repeat(BLOCK, 1))


def footprint_counts(
    cover: Cover, levels: np.ndarray, footprints: Outlines, box: tuple[float, ...]
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """COUNTS of each footprint's squares inside the box, and a raster of all that are built on."""
    built, inner = np.zeros((2, *levels.shape), dtype=bool)
    squares, owners = _squares_in(footprints, cover.west, cover.south, built)
    inner.ravel()[squares] = True
    # A few points in the building class may be on the neighbour's wall.
    seen, roofless = cover.top > -np.inf, inner & (cover.lead <= 0)
    ground = roofless & (cover.ground < np.inf)
    clear = roofless & seen & (cover.top < levels + HEADROOM)
    # Gaps between the points of a sparse scan are closed, but from inside the footprints alone:
    # the ground around a roof that gave no return says nothing of that roof.
    layers = [each | closed(each) & ~seen for each in (ground, ground | clear, clear)]
    owned = within(cover, box)
    counts = (
        np.bincount(owners[(layer & owned).ravel()[squares]], minlength=len(footprints.bounds))
        for layer in (inner, *layers)
    )
    return dict(zip(COUNTS, counts, strict=True)), built


def within(cover: Cover, box: tuple[float, ...]) -> np.ndarray:
    """A raster of the squares in the box."""
    rows, columns = cover.top.shape
    x, y = cover.west + np.arange(columns), cover.south + np.arange(rows)[:, None]
    return (x >= box[0]) & (x < box[2]) & (y >= box[1]) & (y < box[3])


def around(raster: np.ndarray, combine: np.ufunc) -> np.ndarray:
    """Each square combined with its eight neighbours. Far quicker than scipy's filters."""
    wide = np.pad(raster, 1)
    wide = combine(combine(wide[:-2], wide[1:-1]), wide[2:])
    return np.asarray(combine(combine(wide[:, :-2], wide[:, 1:-1]), wide[:, 2:]))


def closed(mask: np.ndarray) -> np.ndarray:
    """With gaps of up to two squares filled."""
    return mask | around(around(mask, np.logical_or), np.logical_and)


@njit(cache=True, nogil=True)
def _tally(
    cover: Cover, x: np.ndarray, y: np.ndarray, z: np.ndarray, classes: np.ndarray, last: np.ndarray
) -> None:
    west, south, ground, top, roof, low, lead, square_of = cover
    for i in range(len(x)):
        row, column, kind = int(y[i] - south), int(x[i] - west), classes[i]
        square_of[i] = row * top.shape[1] + column
        if kind in (LOW_NOISE, WATER, HIGH_NOISE):
            continue
        top[row, column] = max(top[row, column], z[i])
        if kind == GROUND:
            ground[row, column] = min(ground[row, column], z[i])
            lead[row, column] -= 1
        elif kind == BUILDING:
            roof[row, column] = max(roof[row, column], z[i])
            lead[row, column] += 1
        elif kind <= UNCLASSIFIED and last[i]:
            low[row, column] = min(low[row, column], z[i])


@njit(cache=True, nogil=True)
def _squares_in(
    footprints: Outlines, west: float, south: float, built: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Mark the squares whose middle is in a footprint. List those INSET in, and their footprint."""
    squares, owners = [], []
    band = np.empty((len(footprints.edges), 6))
    for b in range(len(footprints.bounds)):
        edges = footprints.edges[footprints.starts[b] : footprints.starts[b + 1]]
        x0, y0, x1, y1 = footprints.bounds[b]
        for row in range(max(int(y0 - south), 0), min(int(y1 - south) + 1, built.shape[0])):
            y = south + row + 0.5
            near = edges_between(edges, y - INSET, y + INSET, band)
            for column in range(max(int(x0 - west), 0), min(int(x1 - west) + 1, built.shape[1])):
                x = west + column + 0.5
                if is_inside(band, near, x, y):
                    built[row, column] = True
                    if not is_within(band, near, x, y, INSET):
                        squares.append(row * built.shape[1] + column)
                        owners.append(b)
    return np.array(squares), np.array(owners)
