"""Measure every footprint against the points, a map cell at a time."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import shapely

from ml.geometry.heights import WIDEST_RING, measure_heights
from transforms.step import Build
from transforms.tasks import as_rows, run_tasks
from warehouse.messages import counted
from warehouse.points import Box, points_in, small_cache
from warehouse.schema import append, create_table
from warehouse.sql import scalar

CELL_POINTS = 2_000_000  # bounds the memory of a task
SMALLEST_CELL, LARGEST_CELL = 50.0, 2000.0  # m


def run(build: Build) -> None:
    create_table(build.con, "scan_heights")
    scans = np.array(
        build.con.execute(
            "SELECT xmin, ymin, xmax, ymax, row_count FROM sources "
            "WHERE kind = 'points' AND row_count > 0"
        ).fetchall()
    ).reshape(-1, 5)
    if len(scans):
        with small_cache(build.con):
            results = list(run_tasks(build, measure_cell, _cells(build, scans)))
        if results:
            append(build.con, "scan_heights", pa.concat_tables(results))
    _report(build, len(scans))


def measure_cell(ids: pa.Array, wkb: pa.Array, points: dict[str, np.ndarray], box: Box) -> pa.Table:
    """A pure task. A building belongs to one cell, and the box reaches around all of it."""
    columns = measure_heights(points, shapely.from_wkb(wkb.to_numpy(zero_copy_only=False)), box)
    return as_rows(ids, columns).filter(~np.isnan(columns["ground_z"]))


def _cells(build: Build, scans: np.ndarray) -> Iterator[tuple[object, ...]]:
    footprints = (
        build.con.execute("""
        SELECT building_id, ST_AsWKB(geom) AS wkb,
            ST_XMin(geom) AS x0, ST_YMin(geom) AS y0, ST_XMax(geom) AS x1, ST_YMax(geom) AS y1
        FROM buildings
    """)
        .to_arrow_table()
        .combine_chunks()
    )
    bounds = np.column_stack([footprints[name].to_numpy() for name in ("x0", "y0", "x1", "y1")])
    tiles = shapely.STRtree(shapely.box(*scans[:, :4].T))
    scanned = np.unique(tiles.query(shapely.box(*bounds.T))[0])
    if not len(scanned):
        return
    _, cell_of = np.unique(bounds[scanned, :2] // _cell_side(scans), axis=0, return_inverse=True)
    cells = np.split(
        scanned[np.argsort(cell_of, kind="stable")], np.cumsum(np.bincount(cell_of))[:-1]
    )
    for done, members in enumerate(cells):
        build.progress("Measuring heights", done / len(cells))
        low, high = bounds[members, :2].min(axis=0), bounds[members, 2:].max(axis=0)
        box = (*(low - WIDEST_RING).tolist(), *(high + WIDEST_RING).tolist())
        cell = footprints.take(members)
        yield cell["building_id"], cell["wkb"], points_in(build.con, box), box


def _cell_side(scans: np.ndarray) -> float:
    areas = np.maximum((scans[:, 2] - scans[:, 0]) * (scans[:, 3] - scans[:, 1]), 1)
    density = np.average(scans[:, 4] / areas, weights=scans[:, 4])
    return float(np.clip(np.sqrt(CELL_POINTS / density), SMALLEST_CELL, LARGEST_CELL))


def _report(build: Build, scans: int) -> None:
    con = build.con
    total = scalar(con, "SELECT count(*) FROM buildings")
    reached, measured = con.execute(
        "SELECT count(*), count(height_p70) FROM scan_heights"
    ).fetchall()[0]
    if scans and not reached:
        build.notes.append(
            "No footprint lies under the scans. Check that they cover the same area, and the "
            "--crs of both."
        )
    elif reached:
        build.notes.append(
            f"Measured {measured:,} of {counted(total, 'building')} from points; "
            f"{total - reached:,} lie outside the scans, and {reached - measured:,} show no roof."
        )
