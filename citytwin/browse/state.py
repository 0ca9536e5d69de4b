"""Whether a warehouse has changed, can be read now, and has what a page needs."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from citytwin.twin import Twin
from warehouse.connection import Busy, connect_read_only
from warehouse.schema import declared_tables, existing_tables

__all__ = ["Busy", "filled_tables", "is_busy", "reading", "stamp"]


def stamp(path: Path) -> tuple[int, ...]:
    """Changes with every write. It opens nothing, so it also answers during a build."""
    numbers: list[int] = []
    for file in (path, path.with_name(f"{path.name}.wal")):
        try:
            stat = file.stat()
        except FileNotFoundError:
            continue
        numbers += [stat.st_ino, stat.st_size, stat.st_mtime_ns]
    return tuple(numbers)


def reading(twin: Twin) -> DuckDBPyConnection:
    """For a `with` block. It does not see the reviews that are still in the inbox."""
    return connect_read_only(twin.path, twin._wait)


def is_busy(twin: Twin) -> bool:
    try:
        connect_read_only(twin.path, wait=0).close()
    except Busy:
        return True
    return False


def filled_tables(twin: Twin) -> frozenset[str]:
    with reading(twin) as con:
        return frozenset(
            table
            for table in existing_tables(con) & declared_tables().keys()
            if con.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone()
        )
