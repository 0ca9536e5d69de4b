"""Find the street objects, a map cell at a time, and number them from west to east."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import shapely

from ml.objects import segment
from transforms.cells import Cell, scan_cells
from transforms.step import Build
from transforms.tasks import run_tasks
from warehouse.messages import counted
from warehouse.points import points_in, small_cache
from warehouse.schema import create_table
from warehouse.sql import scalar

MEASURES = ("ground_z", "height", "length", "width", "point_count", "spacing")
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
    left_out: Counter[int]  # patches, by verdict


def run(build: Build) -> None:
    con = build.con
    create_table(con, "object_shapes")
    create_table(con, "object_points")
    left_out: Counter[int] = Counter()
    staged = 0
    with small_cache(con):
        for shapes, points, counts in run_tasks(build, segment_cell, _cells(build)):
            left_out += counts
            if shapes:
                _stage(build, "found_shapes", shapes, staged)
                _stage(build, "found_points", points, staged)
                staged += 1
        if staged:
            _number(build)
    _report(build, left_out)


def segment_cell(cell: Cell, points: dict[str, np.ndarray], footprints: np.ndarray) -> Found:
    """A pure task. An object belongs to the cell that holds the centre of its bounding box."""
    patches = segment.find_objects(points, shapely.from_wkb(footprints))
    if patches is None:
        return Found(None, None, Counter())
    shapes = patches.shapes
    owned = cell.owns(shapes["x"], shapes["y"])
    kept = owned & (shapes["verdict"] == segment.OBJECT)
    columns = {name: shapes[name][kept] for name in ("x", "y", *MEASURES)}
    wkb = pa.array(shapely.to_wkb(shapes["outline"][kept]), pa.binary())
    return Found(
        pa.table(columns | {"patch": np.flatnonzero(kept), "wkb": wkb}),
        pa.table(patches.points).filter(kept[patches.points["patch"]]),
        Counter(shapes["verdict"][owned & ~kept].tolist()),
    )


def _cells(build: Build) -> Iterator[tuple[object, ...]]:
    wkb = build.con.sql("SELECT ST_AsWKB(geom) FROM buildings").to_arrow_table()[0].to_numpy()
    footprints = shapely.STRtree(shapely.from_wkb(wkb))
    cells = scan_cells(build.con)
    for done, cell in enumerate(cells):
        build.progress("Finding objects", done / len(cells))
        box = cell.box(segment.MARGIN)
        yield cell, points_in(build.con, box), wkb[footprints.query(shapely.box(*box))]


def _stage(build: Build, table: str, arrow_rows: pa.Table, cell: int) -> None:
    # Temporary tables spill to disk. DuckDB finds the local variable by name.
    verb = f"INSERT INTO {table}" if cell else f"CREATE OR REPLACE TEMP TABLE {table} AS"
    build.con.execute(f"{verb} SELECT {cell} AS cell, * FROM arrow_rows")


def _number(build: Build) -> None:
    build.con.execute(f"""
        CREATE OR REPLACE TEMP TABLE found_ids AS
        SELECT cell, patch, row_number() OVER (ORDER BY x, y, height, point_count) AS object_id
        FROM found_shapes;

        INSERT INTO object_shapes BY NAME
        SELECT object_id, ST_GeomFromWKB(wkb) AS geom, {", ".join(MEASURES)}
        FROM found_shapes JOIN found_ids USING (cell, patch) ORDER BY object_id;

        INSERT INTO object_points BY NAME
        SELECT object_id, x, y, z, supervoxel
        FROM found_points JOIN found_ids USING (cell, patch) ORDER BY object_id, x, y, z;

        DROP TABLE found_shapes; DROP TABLE found_points; DROP TABLE found_ids
    """)


def _report(build: Build, left_out: Counter[int]) -> None:
    found = scalar(build.con, "SELECT count(*) FROM object_shapes")
    if not scalar(build.con, "SELECT sum(row_count) FROM sources WHERE kind = 'points'"):
        build.notes.append("Found no street objects: the scans hold no points.")
    elif not found and not left_out:
        build.notes.append("Found no street objects: the scans show only ground and buildings.")
    else:
        build.notes.append(f"Found {counted(found, 'street object')}.")
    parts = [
        f"{counted(left_out[verdict], noun)} {why}"
        for verdict, (noun, why) in LEFT_OUT.items()
        if left_out[verdict]
    ]
    if parts:
        build.notes.append(f"Left out {'; '.join(parts)}.")
