"""Points filed by upright columns, to find those near a point or a line. Lengths are whole mm."""

from typing import NamedTuple

import numpy as np
from numba import njit


class Columns(NamedTuple):
    xyz: np.ndarray  # column by column
    rows: np.ndarray  # where each point was in the input
    starts: np.ndarray  # of column (i, j), at i * depth + j
    shift: int  # a column's side is 2 ** shift
    width: int
    depth: int


def file_by_column(xyz: np.ndarray, shift: int) -> Columns:
    """Points keep their order within a column. No x or y is negative."""
    i, j = xyz[:, 0] >> shift, xyz[:, 1] >> shift
    width, depth = int(i.max(initial=0)) + 1, int(j.max(initial=0)) + 1
    starts, rows = np.zeros(width * depth + 2, dtype=np.int32), np.empty(len(xyz), dtype=np.int32)
    _counting_sort(i * depth + j, starts, rows)
    return Columns(xyz.take(rows, axis=0), rows, starts, shift, width, depth)


def stable_order(keys: np.ndarray) -> np.ndarray:
    """A stable argsort of 32-bit keys. numpy sorts values several times faster than indices."""
    return np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF


def near_pairs(columns: Columns, reach: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Rows (a, b, squared distance) of points of different groups: a < b, and b in a's reach."""
    reach, group = reach[columns.rows], group[columns.rows]
    pairs = np.empty((12 * len(reach), 3), dtype=np.int32)  # pages never written cost nothing
    count = _near_pairs(columns, reach, group, pairs)
    if count > len(pairs):
        pairs = np.empty((count, 3), dtype=np.int32)
        _near_pairs(columns, reach, group, pairs)
    return pairs[:count]


@njit(cache=True, nogil=True)
def passes_over(columns: Columns, a: np.ndarray, b: np.ndarray, berth: np.ndarray) -> np.ndarray:
    """Whether, seen from above, a point lies between each a and b, within `berth` of the line."""
    xyz, _, starts, shift, width, depth = columns
    found = np.zeros(len(a), dtype=np.bool_)
    for k in range(len(a)):
        x, y, dx, dy, r = a[k, 0], a[k, 1], b[k, 0] - a[k, 0], b[k, 1] - a[k, 1], berth[k]
        limit = r * r * (dx * dx + dy * dy)
        south = min(max((y + min(dy, 0) - r) >> shift, 0), depth)
        north = min(((y + max(dy, 0) + r) >> shift) + 1, depth)
        west, east = (x + min(dx, 0) - r) >> shift, ((x + max(dx, 0) + r) >> shift) + 1
        for i in range(max(west, 0), min(east, width)):
            for p in range(starts[i * depth + south], starts[i * depth + north]):
                u, v = xyz[p, 0] - x, xyz[p, 1] - y
                if u * (u - dx) + v * (v - dy) < 0 and (u * dy - v * dx) ** 2 < limit:
                    found[k] = True
                    break
            if found[k]:
                break
    return found


@njit(cache=True, nogil=True)
def _counting_sort(keys: np.ndarray, starts: np.ndarray, rows: np.ndarray) -> None:
    for key in keys:
        starts[key + 2] += 1
    for key in range(2, len(starts)):
        starts[key] += starts[key - 1]
    for row in range(len(keys)):
        rows[starts[keys[row] + 1]] = row
        starts[keys[row] + 1] += 1


@njit(cache=True, nogil=True)
def _near_pairs(columns: Columns, reach: np.ndarray, group: np.ndarray, pairs: np.ndarray) -> int:
    """Counts them all, and writes those that fit."""
    xyz, rows, starts, shift, width, depth = columns
    count = 0
    for a in range(len(xyz)):
        x, y, z, r, row, own = xyz[a, 0], xyz[a, 1], xyz[a, 2], reach[a], rows[a], group[a]
        south, north = max((y - r) >> shift, 0), min(((y + r) >> shift) + 1, depth)
        for i in range(max((x - r) >> shift, 0), min(((x + r) >> shift) + 1, width)):
            for k in range(starts[i * depth + south], starts[i * depth + north]):
                b = np.uint64(k)  # spares numba's check for negative indices
                square = (xyz[b, 0] - x) ** 2 + (xyz[b, 1] - y) ** 2 + (xyz[b, 2] - z) ** 2
                # One branch that is rarely taken, rather than three that cannot be predicted.
                if (square <= r * r) & (rows[b] > row) & (group[b] != own):
                    if count < len(pairs):
                        pairs[count, 0], pairs[count, 1], pairs[count, 2] = row, rows[b], square
                    count += 1
    return count
