"""Find the street objects, a map cell at a time, and number them from west to east."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import shapely

from ml.objects import segment
from transforms.cell_work import CellWork, Job
from transforms.cells import scan_cells
from transforms.footprints import Footprints, shapes_of
from transforms.step import Build
from warehouse.inserts import insert
from warehouse.messages import counted
from warehouse.points import Points, small_cache
from warehouse.schema import create_table
from warehouse.sql import scalar

MEASURES = ("ground_z", "height", "length", "width", "point_count", "spacing")
WITH_GEOMETRY = "* REPLACE (ST_GeomFromWKB(geom) AS geom)"
LEFT_OUT = {
    segment.TOO_LARGE: (
        "thing",
        f"too large, such as woods and buildings (over {segment.LONGEST:g} m long, or solid and "
        f"over {segment.WIDEST_SOLID:g} m wide)",
    ),
    segment.ON_BUILDING: ("part", "of buildings"),
    segment.CRUMB: ("crumb", f"of under {segment.FEWEST_POINTS} points"),
}


class Found(NamedTuple):
    """What a cell owns. `patch` joins the two tables, and means nothing outside the cell."""

    shapes: pa.Table | None
    points: pa.Table | None
    left_out: Counter[str]  # patches, by verdict


def run(build: Build) -> None:
    con = build.con
    work = CellWork(build, ["object_shapes", "object_points"], _jobs(build))
    # Temporary tables spill to disk. What is kept of the last build counts as one more cell.
    with small_cache(con):
        for kind in ("shapes", "points"):
            kept = f"SELECT -1 AS cell, object_id AS patch, * EXCLUDE object_id FROM object_{kind}"
            con.execute(f"CREATE TEMP TABLE found_{kind} AS {kept} LIMIT 0")
            insert(con, f"INSERT INTO found_{kind} {kept}")
    for cell in work.stale:
        con.execute(f"DELETE FROM found_shapes WHERE {cell.owns_in_sql('centre_x', 'centre_y')}")
    for place, (job, found) in enumerate(work.run("Finding objects", segment_cell)):
        work.count(job, found.left_out)
        if found.shapes:
            _stage(build, "found_shapes", WITH_GEOMETRY, found.shapes, place)
            _stage(build, "found_points", "*", found.points, place)
    with small_cache(con):
        _number(build)
    _report(build, work.totals())
    work.finish()


def segment_cell(points: Points, job: Job) -> Found:
    """A pure task. An object belongs to the cell that holds the centre of its bounding box."""
    patches = segment.find_objects(points, shapes_of(job.footprints))
    if patches is None:
        return Found(None, None, Counter())
    shapes = patches.shapes
    owned = job.cell.owns(shapes["x"], shapes["y"])
    kept = owned & (shapes["verdict"] == segment.OBJECT)
    columns = {name: shapes[name][kept] for name in MEASURES}
    columns |= {"centre_x": shapes["x"][kept], "centre_y": shapes["y"][kept]}
    wkb = pa.array(shapely.to_wkb(shapes["outline"][kept]), pa.binary())
    return Found(
        pa.table(columns | {"patch": np.flatnonzero(kept), "geom": wkb}),
        pa.table(patches.points).filter(kept[patches.points["patch"]]),
        Counter(map(str, shapes["verdict"][owned & ~kept].tolist())),
    )


def _jobs(build: Build) -> list[Job]:
    cells = scan_cells(build.con)
    boxes = [cell.box(segment.MARGIN) for cell in cells]
    return list(map(Job, cells, boxes, Footprints(build.con).near(boxes)))


def _stage(build: Build, table: str, columns: str, arrow_rows: pa.Table, cell: int) -> None:
    rows = f"SELECT {cell} AS cell, {columns} FROM arrow_rows"
    insert(build.con, f"INSERT INTO {table} BY NAME {rows}", arrow_rows)


def _number(build: Build) -> None:
    con = build.con
    create_table(con, "object_shapes")
    create_table(con, "object_points")
    insert(
        con,
        """
        CREATE TEMP TABLE found_ids AS
        SELECT cell, patch,
            row_number() OVER (ORDER BY centre_x, centre_y, height, point_count) AS object_id
        FROM found_shapes;

        INSERT INTO object_shapes BY NAME
        SELECT * EXCLUDE (cell, patch)
        FROM found_shapes JOIN found_ids USING (cell, patch) ORDER BY object_id;

        INSERT INTO object_points BY NAME
        SELECT * EXCLUDE (cell, patch)
        FROM found_points JOIN found_ids USING (cell, patch) ORDER BY object_id, x, y, z;

        DROP TABLE found_shapes; DROP TABLE found_points; DROP TABLE found_ids
    """,
    )


def _report(build: Build, left_out: Counter[str]) -> None:
    found = scalar(build.con, "SELECT count(*) FROM object_shapes")
    if not scalar(build.con, "SELECT sum(row_count) FROM sources WHERE kind = 'points'"):
        build.notes.append("Found no street objects: the scans hold no points.")
    elif not found and not left_out:
        build.notes.append("Found no street objects: the scans show only ground and buildings.")
    else:
        build.notes.append(f"Found {counted(found, 'street object')}.")
    parts = [
        f"{counted(left_out[str(verdict)], noun)} {why}"
        for verdict, (noun, why) in LEFT_OUT.items()
        if left_out[str(verdict)]
    ]
    if parts:
        build.notes.append(f"Left out {'; '.join(parts)}.")
