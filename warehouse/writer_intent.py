"""A writer's sign to readers, which DuckDB's own lock lacks: without it they could starve it.

The sign is SQLite's lock on an empty file. That works between threads and between programs on
every system, and ends with its process. It only orders the queue: DuckDB's lock guards the data.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

POLL_SECONDS = 0.02


def writer_waiting(path: Path) -> bool:
    """Whether a program writes the warehouse, or waits for its readers to leave."""
    try:
        with closing(sqlite3.connect(f"{_sign(path).as_uri()}?mode=ro", 0, uri=True)) as con:
            con.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


@contextmanager
def intending_to_write(path: Path, deadline: float) -> Iterator[None]:
    """Hold the sign. If that fails go on without, as opening the warehouse will tell why."""
    con = _take(_sign(path), deadline)
    try:
        yield
    finally:
        if con:
            con.close()
            with suppress(OSError):  # Windows, while a reader looks at it
                _sign(path).unlink()


def _take(sign: Path, deadline: float) -> sqlite3.Connection | None:
    while True:
        con = None
        try:  # opened anew each time, as the writer before us removes the file
            con = sqlite3.connect(sign, 0, isolation_level=None)
            con.execute("PRAGMA journal_mode = OFF")
            con.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if con:
                con.close()
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                return None
            time.sleep(POLL_SECONDS)
        else:
            return con


def _sign(path: Path) -> Path:
    return Path(f"{Path(path).resolve()}.writing")
