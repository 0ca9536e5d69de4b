"""One row a building whose units have more floor area than it could hold."""

from transforms.step import Build
from warehouse.schema import replace_table
from warehouse.sql import sql_file
from warehouse.units import with_current_units


def run(build: Build) -> None:
    select = with_current_units(sql_file(__package__, "net_area_doubts"))
    replace_table(build.con, "net_area_doubts", select)
