"""One row a building: its proportions, and the heights of the buildings most like it."""

import pyarrow as pa

from ml.floors.alike import alike_heights
from ml.floors.inputs import main_height
from transforms.buildings.floor_inputs import read_frame
from transforms.step import Build
from warehouse.schema import replace_table
from warehouse.sql import sql_file


def run(build: Build) -> None:
    rows = read_frame(build.con, sql_file(__package__, "proportions"))
    x, y, area = (rows[name].to_numpy() for name in ("x", "y", "area"))
    context = rows[["building_id", "width", "length", "convexity"]]
    context = context.assign(**alike_heights(x, y, area, main_height(rows)))
    replace_table(build.con, "floor_context", pa.Table.from_pandas(context))
