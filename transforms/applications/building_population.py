"""One row a building: its residents. One row a neighbourhood: where its residents went."""

from transforms.step import Build
from warehouse.messages import counted
from warehouse.schema import replace_table
from warehouse.sql import scalar, sql_file, temporary_tables

STAGES = ("census_nesting", "home_areas", "census_coverage")


def run(build: Build) -> None:
    con = build.con
    with temporary_tables(con, __package__, *STAGES):
        for name in ("census_population", "building_population"):
            replace_table(con, name, sql_file(__package__, name))
    if unknown := scalar(con, "SELECT count(*) - count(residents) FROM building_population"):
        build.notes.append(f"{counted(unknown, 'building')} in no neighbourhood with a population.")
    totals = con.execute("""
        SELECT status, count(*), round(sum(unplaced))::BIGINT
        FROM census_population WHERE unplaced > 0 GROUP BY status ORDER BY status
    """).fetchall()
    build.notes += [
        f"{counted(residents, 'resident')} not placed, of {counted(count, 'neighbourhood')} "
        f"with the status '{status}': see census_population."
        for status, count, residents in totals
    ]
