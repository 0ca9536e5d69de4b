"""Footprint features in SedonaDB, from GeoParquet to Parquet."""

from pathlib import Path

FEATURES = """
    WITH near AS (
        SELECT a.id, count(*) AS n
        FROM shapes AS a JOIN (SELECT centre FROM shapes WHERE counts) AS b
            ON ST_DWithin(a.centre, b.centre, 100)
        GROUP BY a.id
    ), touching AS (
        SELECT a.id, count(*) AS n
        FROM shapes AS a JOIN (SELECT geometry FROM shapes WHERE counts) AS b
            ON ST_DWithin(a.geometry, b.geometry, 0.1)
        GROUP BY a.id
    )
    SELECT
        shapes.id, ST_Area(geometry) AS area, ST_Perimeter(geometry) AS perimeter,
        ST_NPoints(ST_SimplifyPreserveTopology(geometry, 0.1)) - ST_NRings(geometry)
            AS vertex_count,
        coalesce(near.n, 0) - counts::INT AS neighbour_count,
        coalesce(touching.n, 0) - counts::INT AS adjacent_count
    FROM shapes LEFT JOIN near ON near.id = shapes.id LEFT JOIN touching ON touching.id = shapes.id
"""


def footprint_features(folder: Path) -> None:
    import sedonadb

    db = sedonadb.connect()
    db.read_parquet(str(folder / "footprints.parquet")).to_view("given")
    db.sql("""
        SELECT id, geometry, ST_Centroid(geometry) AS centre, units IS DISTINCT FROM 0 AS counts
        FROM given
    """).to_memtable().to_view("shapes")
    db.sql(FEATURES).to_parquet(str(folder / "peer.parquet"))
