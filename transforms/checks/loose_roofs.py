"""One row a roof outside the footprints: its pieces joined, and how it lies among them."""

import numpy as np
import pyarrow as pa
import shapely

from ml.geometry.structures import REACH, measure_surroundings, whole_structures
from transforms.arrays import append_shapes, as_columns, shape_rows
from transforms.footprints import Footprints, shapes_of
from transforms.step import Build
from transforms.tasks import run_tasks
from warehouse.schema import create_table

TASK_SIDE = 1024  # m


def run(build: Build) -> None:
    con = build.con
    create_table(con, "loose_roofs")
    rows = con.sql("SELECT * EXCLUDE geom, ST_AsWKB(geom) AS wkb FROM roof_pieces").to_arrow_table()
    roofs = whole_structures(as_columns(rows) | {"shape": shapes_of(rows)})
    if not len(roofs["shape"]):
        return
    bounds = shapely.bounds(roofs["shape"])
    _, task_of = np.unique(bounds[:, :2] // TASK_SIDE, axis=0, return_inverse=True)
    groups = np.split(np.argsort(task_of, kind="stable"), np.bincount(task_of).cumsum()[:-1])
    boxes = [
        (*bounds[g, :2].min(axis=0) - REACH, *bounds[g, 2:].max(axis=0) + REACH) for g in groups
    ]
    shares = ({name: values[group] for name, values in roofs.items()} for group in groups)
    tasks = zip(shares, Footprints(con).near(boxes), strict=True)
    append_shapes(con, "loose_roofs", pa.concat_tables(run_tasks(build, place_roofs, tasks)))


def place_roofs(roofs: dict[str, np.ndarray], footprints: pa.Table) -> pa.Table:
    """A pure task."""
    return shape_rows(roofs | measure_surroundings(roofs["shape"], shapes_of(footprints)))
