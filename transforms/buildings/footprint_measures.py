"""One row a building: its shape, and how many others stand near it and against it.

Buildings known to have no units, such as sheds, do not count as others.
"""

from ml.geometry.neighbours import count_within
from transforms.step import Build
from warehouse.schema import replace_table
from warehouse.sql import lent, temporary_tables

NEAR = 100.0  # m between centroids


def run(build: Build) -> None:
    con = build.con
    centres = con.execute("""
        SELECT n, ST_X(centre) AS x, ST_Y(centre) AS y, counts
        FROM (
            SELECT rowid AS n, ST_Centroid(geom) AS centre, units IS DISTINCT FROM 0 AS counts
            FROM buildings
        )
    """).fetchnumpy()
    near = build.executor.submit(
        count_within, centres["x"], centres["y"], centres.pop("counts"), NEAR
    )
    with temporary_tables(con, __package__, "outline_measures"):
        centres["neighbour_count"] = near.result()
        with lent(con, "centres", centres):
            both = "SELECT * EXCLUDE (n) FROM outline_measures JOIN centres USING (n)"
            replace_table(con, "footprint_measures", both)
