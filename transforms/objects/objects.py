"""Cut the stored hierarchy into groups. It is all SQL, so that another cut is quick."""

from transforms.objects.thresholds import threshold
from transforms.step import Build
from warehouse.messages import counted
from warehouse.schema import replace_table
from warehouse.sql import scalar, sql_file

WITHIN_CEILING = """(
    SELECT if(threshold > ceiling, error('Pairs were compared up to ' || round(ceiling, 3)
        || ' m. To cut higher, run: citytwin build DB objects --ceiling ' || threshold), threshold)
    FROM object_comparison
)"""


def cut_sql(hierarchy: str, cut: str) -> str:
    return sql_file(__package__, "cut").format(hierarchy=hierarchy, cut=cut)


def run(build: Build) -> None:
    con, metres = build.con, threshold(build)
    con.execute(f"""
        CREATE OR REPLACE MACRO object_groups_at(threshold) AS TABLE
        {cut_sql("object_hierarchy", WITHIN_CEILING)};
        SET VARIABLE threshold = '{metres!r}'::DOUBLE
    """)
    for table in ("objects", "object_groups"):
        replace_table(con, table, sql_file(__package__, table))
    if groups := scalar(con, "SELECT count(*) FROM object_groups"):
        build.settings["object_threshold"] = metres
        build.notes.append(f"Cut at {metres:.3g} m into {counted(groups, 'group')}.")
