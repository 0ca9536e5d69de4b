"""Run the ground filter a map cell at a time.

Telling a wide roof from the ground takes a far wider view than a cell of a dense scan. So a first
pass thins the points to the lowest of each square metre, and the second sees those far around.
"""

import numpy as np
import pyarrow as pa
import shapely
from duckdb import DuckDBPyConnection

from ml.geometry.ground import REACH, is_ground
from ml.geometry.ground_raster import lowest_points
from ml.point_classes import NOISE_CLASSES, UNCLASSIFIED
from transforms.cell_work import FILTERED, CellWork, Job
from transforms.cells import Cell, scan_cells
from transforms.decoding import run_on_points
from transforms.step import Build
from warehouse.inserts import insert
from warehouse.point_rows import decimals, map_order, millimetres, whole_row_groups
from warehouse.points import GROUND_CLASS, Points, rows_in, small_cache
from warehouse.schema import append


def filter_scans(build: Build, source_ids: list[int]) -> None:
    """Bring filtered_points up to date for the sources with these ids."""
    con, bare = build.con, set(source_ids)
    jobs = [Job(cell, cell.box(REACH)) for cell in scan_cells(con, "ground_count = 0")]
    work = CellWork(build, [FILTERED], jobs)
    for cell in work.stale:
        con.execute(f"DELETE FROM filtered_points WHERE {cell.owns_in_sql('x', 'y')}")
    _follow_sources(con)

    def bare_in(cell: Cell) -> list[int]:
        return sorted(bare & work.scans.sources_in(cell.box()))

    con.execute("""
        CREATE TEMP TABLE lowest_points (
            x DECIMAL(12,3), y DECIMAL(12,3), z DECIMAL(12,3), known BOOLEAN, possible BOOLEAN)
    """)
    with small_cache(con):
        cells = _cells_near(con, work.todo)
        boxes, thinning = [c.box() for c in cells], ((c, bare_in(c)) for c in cells)
        for rows in run_on_points(build, "Thinning", thin_cell, work.scans, boxes, thinning):
            append(con, "lowest_points", rows)
        boxes = [job.cell.box() for job in work.todo]
        filtering = (
            (rows_in(con, "lowest_points", "known, possible", box), cell, bare_in(cell))
            for cell, box, _ in work.todo
        )
        found = run_on_points(
            build, "Finding the ground", filter_cell, work.scans, boxes, filtering
        )
        for rows in whole_row_groups(found):
            append(con, FILTERED, rows)
    con.execute("DROP TABLE lowest_points")
    work.finish()


def thin_cell(points: Points, cell: Cell, bare: list[int]) -> pa.Table:
    """A pure task: the lowest points, and what their files say about their being ground."""
    is_noise = np.isin(points["classification"], NOISE_CLASSES, kind="sort")
    points = _take(points, cell.owns(points["x"], points["y"]) & ~is_noise)
    lowest = _take(points, lowest_points(points["x"], points["y"], points["z"]))
    classes = lowest.pop("classification")
    possible = (classes <= UNCLASSIFIED) & np.isin(lowest["source_id"], bare)
    return pa.table(_coordinates(lowest) | {"known": classes == GROUND_CLASS, "possible": possible})


def filter_cell(points: Points, lowest: Points, cell: Cell, bare: list[int]) -> pa.Table:
    """A pure task: the cell's rows of filtered_points."""
    keep = cell.owns(points["x"], points["y"]) & np.isin(points["source_id"], bare)
    rows = np.flatnonzero(keep)
    box = cell.box()
    points = _take(points, rows[map_order(points["x"][rows], points["y"][rows], box[:2], box[2:])])
    ground = is_ground(points, lowest) & (points["classification"] <= UNCLASSIFIED)
    points["classification"][ground] = GROUND_CLASS
    return pa.table(points | _coordinates(points))


def _cells_near(con: DuckDBPyConnection, jobs: list[Job]) -> list[Cell]:
    cells = scan_cells(con)
    wanted = shapely.STRtree([shapely.box(*job.box) for job in jobs])
    return [cell for cell in cells if len(wanted.query(shapely.box(*cell.box())))]


def _follow_sources(con: DuckDBPyConnection) -> None:
    """A scan that is loaded again keeps its filtered points, under its new id."""
    for old, new in con.execute("""
        SELECT old.source_id, new.source_id
        FROM filtered_scans AS old JOIN scan_files AS new USING (fingerprint)
        WHERE old.source_id <> new.source_id
    """).fetchall():
        con.execute(f"UPDATE filtered_points SET source_id = {new} WHERE source_id = {old}")
    insert(
        con,
        """
        DELETE FROM filtered_scans;
        INSERT INTO filtered_scans BY NAME
        SELECT source_id, fingerprint FROM scan_files JOIN sources USING (source_id)
        WHERE ground_count = 0 AND row_count > 0
    """,
    )


def _take(points: Points, which: np.ndarray) -> Points:
    return {name: values[which] for name, values in points.items()}


def _coordinates(points: Points) -> dict[str, pa.Array]:
    return {axis: decimals(millimetres(points[axis].copy())) for axis in "xyz"}
