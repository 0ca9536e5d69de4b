"""The roofs that lie outside all footprints: by the building class, or else by their flatness."""

from collections.abc import Mapping

import numpy as np
import shapely
from numba import njit
from scipy import ndimage

from ml.geometry.cover import HEADROOM, Cover, around, closed, within
from ml.geometry.grid import Grid, make_grid
from ml.geometry.planes import is_on_a_plane
from ml.point_classes import UNCLASSIFIED

SUMS = ("height_sum", "measured_squares", "classed_squares", "found_squares")
FEWEST_SQUARES = 12  # under a cell's margin, so that no part of a larger roof is dropped
NEIGHBOURS = 16  # points in the ball that is tested for flatness
TESTS_A_SQUARE = 3
FLAT_SHARE = 0.5  # of the tests within 3 by 3 m
PASSING_SHARE = 0.25  # of the returns there; a roof's edges split some pulses too
GROWTH = 5  # m from a flat place, over a roof that is too intricate for the scan's density


def roof_pieces(
    points: Mapping[str, np.ndarray],
    cover: Cover,
    levels: np.ndarray,
    built: np.ndarray,
    box: tuple[float, ...],
) -> dict[str, np.ndarray]:
    """A row for each roof's part inside the box: its shape, and SUMS over its squares."""
    classed = cover.lead > 0
    # Where the level is NaN there is no ground for far around, as in the middle of a hall.
    raised = (cover.low < np.inf) & ~(cover.low < levels + HEADROOM) & (cover.ground == np.inf)
    unclassed = _flat_squares(points, cover, raised & ~built & ~classed)
    found = classed | unclassed
    # Skylights, chimneys and the gaps of a sparse scan are closed, but not where ground shows.
    roofed = (found | closed(found) & (cover.ground == np.inf)) & ~built
    labels, _ = ndimage.label(_without_strips(roofed))
    kept = (np.bincount(labels.ravel()) >= FEWEST_SQUARES)[labels] & (labels > 0)
    kept &= within(cover, box)
    _, piece = np.unique(labels[kept], return_inverse=True)
    heights = np.where(classed[kept], cover.roof[kept], cover.low[kept]) - levels[kept]
    measured = found[kept] & np.isfinite(heights)
    terms = (np.where(measured, heights, 0), measured, classed[kept], found[kept])
    sums = (np.bincount(piece, each).astype(float) for each in terms)
    return dict(zip(SUMS, sums, strict=True)) | {"shape": _shapes(cover, kept, labels)}


def _flat_squares(points: Mapping[str, np.ndarray], cover: Cover, raised: np.ndarray) -> np.ndarray:
    """Those of the raised squares that are flat, or adjoin flat ones as ridges and dormers do."""
    solid = closed(raised)
    raised = raised & _without_strips(solid)
    if not raised.any():
        return raised
    keep = raised.ravel()[cover.square_of]
    keep &= (points["classification"] <= UNCLASSIFIED) & points["last_return"]
    rows, columns = raised.shape
    box = (cover.west, cover.south, cover.west + columns, cover.south + rows)
    grid = make_grid(points["x"], points["y"], points["z"], keep, box)
    density = len(grid.xyz) / np.count_nonzero(_without_strips(solid))
    radius = float(np.clip(np.sqrt(NEIGHBOURS / (np.pi * density)), 0.4, 3))
    tests, passed = np.zeros((2, rows, columns), dtype=np.int32)
    _test_flatness(grid, radius, max(int(density / TESTS_A_SQUARE), 1), tests, passed)
    tests, passed = around(tests, np.add), around(passed, np.add)
    opaque = solid & _stops_pulses(points, cover, raised)
    flat = raised & (passed > np.where(opaque, FLAT_SHARE / 2, FLAT_SHARE) * tests)
    for _ in range(GROWTH):
        flat |= opaque & around(flat, np.logical_or)
    return raised & closed(around(flat, np.logical_or))


def _stops_pulses(points: Mapping[str, np.ndarray], cover: Cover, raised: np.ndarray) -> np.ndarray:
    """Where few pulses go on, as many do in foliage. Nowhere if the scan has single returns."""
    if points["last_return"].all():
        return np.zeros_like(raised)
    there = raised.ravel()[cover.square_of]
    returns, passing = (
        around(
            np.bincount(cover.square_of[each], minlength=raised.size).reshape(raised.shape), np.add
        )
        for each in (there, there & ~points["last_return"])
    )
    return np.asarray(passing < PASSING_SHARE * returns)


@njit(cache=True, nogil=True)
def _test_flatness(
    grid: Grid, radius: float, stride: int, tests: np.ndarray, passed: np.ndarray
) -> None:
    for i in range(0, len(grid.xyz), stride):
        row, column = int(grid.xyz[i, 1] - grid.south), int(grid.xyz[i, 0] - grid.west)
        tests[row, column] += 1
        passed[row, column] += is_on_a_plane(grid, i, radius)


def _without_strips(mask: np.ndarray) -> np.ndarray:
    """Less what is under three squares wide, such as eaves."""
    wide = np.pad(mask, 1)
    core = mask & wide[:-2, 1:-1] & wide[2:, 1:-1] & wide[1:-1, :-2] & wide[1:-1, 2:]
    return mask & around(core, np.logical_or)


def _shapes(cover: Cover, mask: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The outline of each label's squares, joined from their runs along the rows."""
    rows, columns = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    rows, starts, ends = rows[::2], columns[::2], columns[1::2]
    y = cover.south + rows
    runs = shapely.box(cover.west + starts, y, cover.west + ends, y + 1)
    return join_groups(runs, labels[rows, starts])


def join_groups(shapes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The union of each group's shapes, in the order of the groups' numbers."""
    order = np.argsort(groups, kind="stable")
    firsts = np.unique(groups[order], return_index=True)[1]
    parts = np.split(shapes[order], firsts)[1:]
    return np.array([shapely.union_all(each) for each in parts], dtype=object)
