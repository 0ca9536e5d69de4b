"""Reshape a result's columns for a format that knows fewer types."""

from collections.abc import Callable

from duckdb import DuckDBPyRelation

from warehouse.sql import identifier

NUMBERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT", "FLOAT", "DOUBLE", "DECIMAL")


def is_geometry(kind: str) -> bool:
    return kind.startswith("GEOMETRY") and not kind.endswith("]")


def is_number(kind: str) -> bool:
    return kind.removeprefix("U").startswith(NUMBERS) and not kind.endswith("]")


def recast(rows: DuckDBPyRelation, convert: Callable[[str, str], str]) -> DuckDBPyRelation:
    """Apply convert(column, type) to each column. A repeated name gets a suffix, as in a join."""
    rows = rows.select("*")
    columns = zip(map(identifier, rows.columns), map(str, rows.types), strict=True)
    return rows.select(", ".join(f"{convert(name, kind)} AS {name}" for name, kind in columns))


def simple(column: str, kind: str) -> str:
    """Numbers, booleans, dates and text: what a spreadsheet or a GIS attribute can hold."""
    if kind in ("BOOLEAN", "DATE", "TIMESTAMP", "INTEGER", "BIGINT"):
        return column
    if is_number(kind):
        return f"{column}::{'BIGINT' if 'INT' in kind else 'DOUBLE'}"
    return f"{column}::VARCHAR"
