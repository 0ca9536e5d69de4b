"""A scan whose z is in another unit than it says shows only against recorded floors."""

from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.loading.height_units import TALLEST_USUAL_STOREY

LOWEST_USUAL_STOREY = 1.5  # m


def check_scan_unit(con: DuckDBPyConnection) -> None:
    for storey, path in con.execute(f"""
        SELECT median(height_p70 / given_floors) AS storey,
            (SELECT min(path) FROM sources WHERE kind = 'points' AND height_unit IS NULL) AS path
        FROM scan_heights JOIN buildings USING (building_id)
        WHERE given_floors >= 2 AND height_p70 > 0
        HAVING count(*) >= 20 AND path IS NOT NULL
            AND storey NOT BETWEEN {LOWEST_USUAL_STOREY} AND {TALLEST_USUAL_STOREY}
    """).fetchall():
        raise CitytwinError(
            f"The scans, such as {path}, give {storey:.1f} m for each recorded floor. If their z "
            "is in another unit, load them again with --height-unit ft, cm or m; --height-unit m "
            "also says that they are right. Otherwise check the register's column of floors."
        )
