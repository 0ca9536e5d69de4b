"""One row a building whose floors a person confirmed or corrected: labels for the floor model."""

from transforms.buildings.review_tables import select
from transforms.step import Build
from warehouse.schema import replace_table


def run(build: Build) -> None:
    replace_table(build.con, "reviewed_floors", select("reviewed_floors"))
