"""Set the scan against the footprints, a map cell at a time: bare plots, and roofs without one."""

import numpy as np
import pyarrow as pa

from ml.geometry.cover import footprint_counts, ground_levels, scan_cover
from ml.geometry.loose_roofs import roof_pieces
from ml.geometry.outlines import outlines
from ml.geometry.structures import WIDEST_DISC
from transforms.arrays import append_shapes, shape_rows
from transforms.cell_work import CellWork, Job
from transforms.cells import scan_cells
from transforms.footprints import Footprints, shapes_of
from transforms.step import Build
from warehouse.points import Points
from warehouse.schema import append

MARGIN = 16.0  # m around a cell, in which the ground beside its roofs is sought
TABLES = ("footprint_squares", "roof_pieces")


def run(build: Build) -> None:
    con = build.con
    work = CellWork(build, TABLES, _jobs(build))
    for cell in work.stale:
        for table in TABLES:
            con.execute(f"DELETE FROM {table} WHERE {cell.owns_in_sql('cell_x', 'cell_y')}")
    label = "Comparing the scan with the footprints"
    if results := [result for _, result in work.run(label, cover_cell) if result]:
        squares, pieces = (pa.concat_tables(each) for each in zip(*results, strict=True))
        append(con, "footprint_squares", squares)
        append_shapes(con, "roof_pieces", pieces)
    work.finish()


def cover_cell(points: Points, job: Job) -> tuple[pa.Table, pa.Table] | None:
    """A pure task: what the cell holds of each footprint, and of each roof outside them."""
    if not len(points["x"]):
        return None
    cover, box = scan_cover(points), job.cell.box()
    levels = ground_levels(cover)
    counts, built = footprint_counts(cover, levels, outlines(shapes_of(job.footprints)), box)
    pieces = roof_pieces(points, cover, levels, built, box)

    def corner(rows: int) -> dict[str, np.ndarray]:
        return {"cell_x": np.full(rows, float(box[0])), "cell_y": np.full(rows, float(box[1]))}

    ids = job.footprints["building_id"]
    squares = pa.table({"building_id": ids} | counts | corner(len(ids)))
    return squares.filter(counts["squares"] > 0), shape_rows(pieces | corner(len(pieces["shape"])))


def _jobs(build: Build) -> list[Job]:
    """Far from all footprints, nothing can be flagged."""
    footprints, cells = Footprints(build.con), scan_cells(build.con)
    around = footprints.near([cell.box(WIDEST_DISC) for cell in cells])
    cells = [cell for cell, near in zip(cells, around, strict=True) if len(near)]
    boxes = [cell.box(MARGIN) for cell in cells]
    return list(map(Job, cells, boxes, footprints.near(boxes)))
