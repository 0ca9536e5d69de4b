"""Class the ground of scans that came without it."""

from transforms.step import Build
from warehouse.links import links
from warehouse.messages import counted
from warehouse.points import GROUND_CLASS
from warehouse.schema import create_table
from warehouse.sql import scalar


def run(build: Build) -> None:
    con = build.con
    # This is the first step on points, so all later ones find the linked scans surveyed.
    if new := links(con, "ground_count IS NULL"):
        from transforms.survey import survey

        survey(build, new)
    bare = con.sql("FROM sources SELECT source_id WHERE ground_count = 0 AND row_count > 0")
    source_ids = [source_id for (source_id,) in bare.fetchall()]
    if not source_ids:
        create_table(con, "filtered_points")
        con.execute("DELETE FROM filtered_scans")
        con.execute("DELETE FROM built_cells WHERE step = 'filtered_points'")
        return
    from transforms.ground_cells import filter_scans  # scipy, which most builds can do without

    filter_scans(build, source_ids)
    found = scalar(
        con, f"SELECT count(*) FROM filtered_points WHERE classification = {GROUND_CLASS}"
    )
    build.notes.append(
        f"Found {counted(found, 'ground point')} in {counted(len(source_ids), 'scan')} "
        "with no ground class."
    )
