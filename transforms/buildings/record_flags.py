"""One row a flag: the doubts of all kinds, set against earlier builds and people's decisions."""

from transforms.buildings.review_tables import select
from transforms.step import Build
from warehouse.messages import listed
from warehouse.schema import replace_table
from warehouse.sql import sql_file

# Each has the columns of floor_doubts, and is an input of this step in citytwin/steps.py.
DOUBTS = (
    "floor_doubts",
    "storey_doubts",
    "demolished_doubts",
    "unregistered_doubts",
    "net_area_doubts",
)


def run(build: Build) -> None:
    doubts = " UNION ALL BY NAME ".join(f"FROM {table}" for table in DOUBTS)
    known = sql_file(__package__, "known_flags")
    build.con.execute(f"CREATE TEMP TABLE next_flags AS WITH doubts AS ({doubts}) FROM ({known})")
    replace_table(build.con, "known_flags", "FROM next_flags")
    build.con.execute("DROP TABLE next_flags")
    for table in ("record_flags", "corrections"):
        replace_table(build.con, table, select(table))
    counts = build.con.execute(
        "SELECT status, count(*) FROM record_flags GROUP BY status ORDER BY 2 DESC, 1"
    ).fetchall()
    if any(status != "new" for status, _ in counts):
        build.notes.append(listed(f"{count:,} {status}" for status, count in counts) + ".")
