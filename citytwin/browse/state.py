"""Whether a warehouse has changed, can be read now, and has what a page needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

from duckdb import DuckDBPyConnection, InterruptException

from citytwin.freshness import Freshness
from citytwin.steps import WRITER
from citytwin.twin import Twin
from warehouse.connection import Busy, connect_read_only
from warehouse.schema import declared_tables, existing_tables
from warehouse.writer_intent import writer_waiting

__all__ = ["Busy", "filled_tables", "is_busy", "is_outdated", "reading", "stamp"]

GIVE_WAY_SECONDS = 0.2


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


@contextmanager
def reading(twin: Twin) -> Iterator[DuckDBPyConnection]:
    """A connection whose queries end in Busy when a load or a build wants the file.

    It does not see the reviews that are still in the inbox.
    """

    def give_way() -> None:
        while not finished.wait(GIVE_WAY_SECONDS):
            if writer_waiting(twin.path):
                con.interrupt()

    with connect_read_only(twin.path, twin._wait) as con:
        finished, watcher = Event(), Thread(target=give_way, daemon=True)
        watcher.start()
        try:
            yield con
        except InterruptException as error:
            raise Busy(f"{twin.path} is wanted by a load or a build.") from error
        finally:
            finished.set()
            watcher.join()


def is_busy(twin: Twin) -> bool:
    try:
        connect_read_only(twin.path, wait=0).close()
    except Busy:
        return True
    return False


def is_outdated(twin: Twin, table: str) -> bool:
    """Whether files were loaded or unloaded after it was built."""
    with reading(twin) as con:
        fresh = Freshness(con)
        return fresh.was_built(WRITER[table]) and fresh.has_other_files(WRITER[table])


def filled_tables(twin: Twin) -> frozenset[str]:
    with reading(twin) as con:
        return frozenset(
            table
            for table in existing_tables(con) & declared_tables().keys()
            if con.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone()
        )
