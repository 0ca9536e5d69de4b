"""The tables that follow from reviews. Builds, new decisions and queries share these SELECTs."""

from warehouse.sql import sql_file

REVIEW_TABLES = ("reviewed_floors", "record_flags", "corrections")  # each may read those before


def select(table: str) -> str:
    standing, rows = (sql_file(__package__, n) for n in ("standing_reviews", table))
    return f"WITH standing_reviews AS ({standing}) FROM ({rows})"
