"""Run the ground filter a map cell at a time.

Telling a wide roof from the ground takes a far wider view than a cell of a dense scan. So a first
pass thins the points to the lowest of each square metre, and the second sees those far around.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from ml.geometry.ground import REACH, is_ground
from ml.geometry.ground_raster import lowest_points
from ml.geometry.heights import UNCLASSIFIED
from transforms.cells import Cell, scan_cells
from transforms.step import Build
from transforms.tasks import run_tasks
from warehouse.point_rows import decimals, map_order, whole_row_groups
from warehouse.points import GROUND_CLASS, raw_points_in, rows_in, small_cache
from warehouse.schema import append

Points = dict[str, np.ndarray]
NOISE_CLASSES = (7, 18)
BARE = "ground_count = 0"
NEAR_BARE = f"""EXISTS (
    FROM (FROM sources WHERE {BARE}) AS bare
    WHERE bare.xmin - {REACH} <= sources.xmax AND sources.xmin <= bare.xmax + {REACH}
        AND bare.ymin - {REACH} <= sources.ymax AND sources.ymin <= bare.ymax + {REACH})"""


def filter_scans(build: Build, bare: np.ndarray) -> None:
    """Fill filtered_points for the sources with these ids."""
    con = build.con
    con.execute("""
        CREATE TEMP TABLE lowest_points (
            x DECIMAL(12,3), y DECIMAL(12,3), z DECIMAL(12,3), known BOOLEAN, possible BOOLEAN)
    """)
    with small_cache(con):
        for rows in run_tasks(build, thin_cell, _cells_to_thin(build, bare)):
            append(con, "lowest_points", rows)
        for rows in whole_row_groups(run_tasks(build, filter_cell, _cells_to_filter(build, bare))):
            append(con, "filtered_points", rows)
    con.execute("DROP TABLE lowest_points")


def thin_cell(points: Points, cell: Cell, bare: np.ndarray) -> pa.Table:
    """A pure task: the lowest points, and what their files say about their being ground."""
    is_noise = np.isin(points["classification"], NOISE_CLASSES, kind="sort")
    points = _take(points, cell.owns(points["x"], points["y"]) & ~is_noise)
    lowest = _take(points, lowest_points(points["x"], points["y"], points["z"]))
    classes = lowest.pop("classification")
    possible = (classes <= UNCLASSIFIED) & np.isin(lowest["source_id"], bare)
    return pa.table(_coordinates(lowest) | {"known": classes == GROUND_CLASS, "possible": possible})


def filter_cell(points: Points, lowest: Points, cell: Cell, bare: np.ndarray) -> pa.Table:
    """A pure task: the cell's rows of filtered_points."""
    keep = cell.owns(points["x"], points["y"]) & np.isin(points["source_id"], bare)
    rows = np.flatnonzero(keep)
    box = cell.box()
    points = _take(points, rows[map_order(points["x"][rows], points["y"][rows], box[:2], box[2:])])
    ground = is_ground(points, lowest) & (points["classification"] <= UNCLASSIFIED)
    points["classification"][ground] = GROUND_CLASS
    return pa.table(points | _coordinates(points))


def _cells_to_thin(build: Build, bare: np.ndarray) -> Iterator[tuple[object, ...]]:
    cells = scan_cells(build.con, NEAR_BARE)
    for done, cell in enumerate(cells):
        build.progress("Finding the ground", done / len(cells) / 2)
        yield raw_points_in(build.con, cell.box()), cell, bare


def _cells_to_filter(build: Build, bare: np.ndarray) -> Iterator[tuple[object, ...]]:
    cells = scan_cells(build.con, BARE)
    for done, cell in enumerate(cells):
        build.progress("Finding the ground", (1 + done / len(cells)) / 2)
        lowest = rows_in(build.con, "lowest_points", "known, possible", cell.box(REACH))
        yield raw_points_in(build.con, cell.box()), lowest, cell, bare


def _take(points: Points, which: np.ndarray) -> Points:
    return {name: values[which] for name, values in points.items()}


def _coordinates(points: Points) -> dict[str, pa.Array]:
    return {axis: decimals(points[axis]) for axis in "xyz"}
