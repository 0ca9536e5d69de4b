"""One row a building: the floor count that the applications act on."""

from transforms.step import Build
from warehouse.schema import replace_table
from warehouse.sql import sql_file
from warehouse.units import with_current_units


def run(build: Build) -> None:
    select = with_current_units(sql_file(__package__, "building_floors"))
    replace_table(build.con, "building_floors", select)
