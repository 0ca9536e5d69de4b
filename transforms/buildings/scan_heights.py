"""Measure every footprint against the points, a map cell at a time."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from ml.geometry.heights import WIDEST_RING, measure_heights
from transforms.arrays import as_rows
from transforms.cell_work import CellWork, Job
from transforms.cells import scan_cells
from transforms.footprints import Footprints, bounds_of, shapes_of
from transforms.step import Build
from warehouse.inserts import insert
from warehouse.messages import counted
from warehouse.points import Box, Points
from warehouse.schema import append, replace_table
from warehouse.sql import scalar


def run(build: Build) -> None:
    con = build.con
    extents = con.execute(
        "SELECT xmin, ymin, xmax, ymax FROM sources WHERE kind = 'points' AND row_count > 0"
    ).fetchall()
    work = CellWork(build, ["scan_heights"], list(_jobs(build, extents)))
    con.execute("CREATE TEMP TABLE measured AS FROM scan_heights LIMIT 0")
    if work.reused:
        _keep(
            build, pa.concat_tables(job.footprints.select(["building_id"]) for job in work.reused)
        )
    if results := [rows for _, rows in work.run("Measuring heights", measure_cell)]:
        append(con, "measured", pa.concat_tables(results).combine_chunks())
    replace_table(con, "scan_heights", "FROM measured ORDER BY building_id")
    con.execute("DROP TABLE measured")
    _report(build, len(extents))
    work.finish()


def measure_cell(points: Points, job: Job) -> pa.Table:
    """A pure task. A building belongs to one cell, and the box reaches around all of it."""
    columns = measure_heights(points, shapes_of(job.footprints), job.box)
    return as_rows(job.footprints["building_id"], columns).filter(~np.isnan(columns["ground_z"]))


def _jobs(build: Build, extents: list[Box]) -> Iterator[Job]:
    cells = scan_cells(build.con)
    shares = Footprints(build.con).shared_out([cell.box(WIDEST_RING) for cell in cells], extents)
    for cell, footprints in zip(cells, shares, strict=True):
        if len(footprints):
            bounds = bounds_of(footprints)
            low, high = bounds[:, :2].min(axis=0), bounds[:, 2:].max(axis=0)
            yield Job(
                cell, (*(low - WIDEST_RING).tolist(), *(high + WIDEST_RING).tolist()), footprints
            )


def _keep(build: Build, arrow_rows: pa.Table) -> None:
    kept = "FROM scan_heights SEMI JOIN arrow_rows USING (building_id)"
    insert(build.con, f"INSERT INTO measured {kept}", arrow_rows)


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
