"""Points sorted into square bins, and the points in or near a polygon."""

from typing import NamedTuple

import numpy as np
from numba import njit

BIN = 2.0  # m
MOST_BINS_ACROSS = 2000


class Grid(NamedTuple):
    xyz: np.ndarray  # (n, 3), bin by bin and row by row
    starts: np.ndarray  # bin b holds xyz[starts[b]:starts[b + 1]]
    west: float
    south: float
    side: float
    columns: int
    rows: int


def make_grid(
    x: np.ndarray, y: np.ndarray, z: np.ndarray, keep: np.ndarray, box: tuple[float, ...]
) -> Grid:
    """A grid over the box, of the points that `keep` marks."""
    west, south, east, north = box
    side = max(BIN, (east - west) / MOST_BINS_ACROSS, (north - south) / MOST_BINS_ACROSS)
    columns, rows = int((east - west) / side) + 1, int((north - south) / side) + 1
    kept = np.flatnonzero(keep)
    xyz, starts = np.empty((len(kept), 3)), np.zeros(columns * rows + 2, dtype=np.int64)
    grid = Grid(xyz, starts, float(west), float(south), float(side), columns, rows)
    _sort_into_bins(grid, x, y, z, kept)
    return grid


@njit(cache=True, nogil=True)
def column_of(grid: Grid, x: float) -> int:
    return min(max(int((x - grid.west) / grid.side), 0), grid.columns - 1)


@njit(cache=True, nogil=True)
def row_of(grid: Grid, y: float) -> int:
    return min(max(int((y - grid.south) / grid.side), 0), grid.rows - 1)


@njit(cache=True, nogil=True)
def span(grid: Grid, row: int, west: float, east: float) -> tuple[int, int]:
    """Where in `xyz` the bins of this row between two eastings begin and end."""
    first = row * grid.columns
    return grid.starts[first + column_of(grid, west)], grid.starts[
        first + column_of(grid, east) + 1
    ]


@njit(cache=True, nogil=True)
def _sort_into_bins(
    grid: Grid, x: np.ndarray, y: np.ndarray, z: np.ndarray, kept: np.ndarray
) -> None:
    starts = grid.starts
    bins = np.empty(len(kept), dtype=np.int64)
    for k in range(len(kept)):
        bins[k] = row_of(grid, y[kept[k]]) * grid.columns + column_of(grid, x[kept[k]])
        starts[bins[k] + 2] += 1
    for b in range(2, len(starts)):
        starts[b] += starts[b - 1]
    for k in range(len(kept)):  # filling bin b moves starts[b + 1] from its start to its end
        to, i = starts[bins[k] + 1], kept[k]
        starts[bins[k] + 1] = to + 1
        grid.xyz[to, 0], grid.xyz[to, 1], grid.xyz[to, 2] = x[i], y[i], z[i]


@njit(cache=True, nogil=True)
def edges_between(edges: np.ndarray, south: float, north: float, out: np.ndarray) -> int:
    """Copy to `out` the edges that reach into a band, as x, y, dx, dy, 1 / length², y1."""
    count = 0
    for e in range(len(edges)):
        x0, y0, x1, y1 = edges[e, 0], edges[e, 1], edges[e, 2], edges[e, 3]
        if max(y0, y1) >= south and min(y0, y1) <= north:
            dx, dy = x1 - x0, y1 - y0
            out[count, 0], out[count, 1], out[count, 2], out[count, 3] = x0, y0, dx, dy
            out[count, 4], out[count, 5] = 1 / (dx * dx + dy * dy), y1
            count += 1
    return count


@njit(cache=True, nogil=True)
def is_inside(band: np.ndarray, count: int, x: float, y: float) -> bool:
    """By the parity of the edges to the east, so that a courtyard is outside."""
    inside = False
    for e in range(count):
        straddles = (band[e, 1] > y) != (band[e, 5] > y)
        left = band[e, 2] * (y - band[e, 1]) > band[e, 3] * (x - band[e, 0])
        inside ^= straddles & (left == (band[e, 3] > 0))
    return inside


@njit(cache=True, nogil=True)
def is_within(band: np.ndarray, count: int, x: float, y: float, reach: float) -> bool:
    """Whether some edge is no farther than `reach`."""
    for e in range(count):
        px, py = x - band[e, 0], y - band[e, 1]
        along = min(max((px * band[e, 2] + py * band[e, 3]) * band[e, 4], 0.0), 1.0)
        px, py = px - along * band[e, 2], py - along * band[e, 3]
        if px * px + py * py <= reach * reach:
            return True
    return False


@njit(cache=True, nogil=True)
def points_near(
    grid: Grid, edges: np.ndarray, bounds: np.ndarray, reach: float, found: np.ndarray
) -> int:
    """Put in `found` the points inside a polygon grown by `reach`, or shrunk if it is negative."""
    grow = max(reach, 0.0)
    west, east = bounds[0] - grow, bounds[2] + grow
    band = np.empty((len(edges), 6))
    total = 0
    for row in range(row_of(grid, bounds[1] - grow), row_of(grid, bounds[3] + grow) + 1):
        south = grid.south + row * grid.side
        count = edges_between(edges, south - abs(reach), south + grid.side + abs(reach), band)
        first, end = span(grid, row, west, east)
        for i in range(first, end):
            x, y = grid.xyz[i, 0], grid.xyz[i, 1]
            if reach > 0:
                hit = is_within(band, count, x, y, reach) or is_inside(band, count, x, y)
            else:
                hit = is_inside(band, count, x, y)
                if hit and reach < 0:
                    hit = not is_within(band, count, x, y, -reach)
            found[total] = i
            total += hit
    return total
