"""Short connections to the warehouse file. A reader locks out the writer, so none is kept."""

import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import duckdb_extension_spatial
from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.migrations import current_version, migrate, stand_in_for_new_tables, stored_version
from warehouse.sql import literal
from warehouse.writer_intent import POLL_SECONDS, intending_to_write, writer_waiting

LOCK_WAIT_SECONDS = 5.0
HEADER_BYTES = 3 * 4096
SETTINGS = {
    "autoinstall_known_extensions": "false",  # it would download
    "storage_compatibility_version": "v1.5.0",  # older formats store GEOMETRY as a blob
}
# The file's own lock keeps out other programs, but not other threads.
_writers: dict[Path, threading.RLock] = defaultdict(threading.RLock)


class Busy(CitytwinError):
    """Another program holds the warehouse. The same call can succeed later."""


def require_file(path: Path) -> None:
    _check_name(path)
    if not _is_made(path):
        raise CitytwinError(
            f"{path} does not exist. Create it with: citytwin load {path} buildings FILE"
        )


def _is_made(path: Path) -> bool:
    """An empty file is what `mktemp` gives, or a first load that was killed at once."""
    return path.exists() and (path.is_dir() or path.stat().st_size > 0)


def _check_name(path: Path) -> None:
    if path.suffix.lower() not in (".duckdb", ".db", ".ddb"):
        # DuckDB would open town.csv as a view in memory, and keep nothing that is written.
        raise CitytwinError(
            f"{path} is not a warehouse name. The warehouse comes first in every command, and "
            "its name ends in .duckdb."
        )
    if "?" in str(path.resolve()):  # DuckDB would write its log under another name
        raise CitytwinError(f"{path} has a ? in its name or folder. Rename it, or move it.")


def connect_read_only(path: Path, wait: float | None = None) -> DuckDBPyConnection:
    """Open for queries, after migrating an older file. The caller closes it.

    Writers go first. Raises Busy if the file is not free within `wait` seconds.
    """
    require_file(path)
    deadline = _deadline(wait)
    while writer_waiting(path):
        if time.monotonic() > deadline:
            raise Busy(f"{path} is in use by a load or a build. Let it finish, and retry.")
        time.sleep(POLL_SECONDS)
    con, version = _open_checked(path, deadline)
    if version < current_version():
        con.close()
        # It fails for a file that cannot be written, such as an archive's or a colleague's.
        with suppress(CitytwinError), transaction(path, wait):  # which migrates
            pass
        con, version = _open_checked(path, _deadline(wait))
        if version < current_version():
            stand_in_for_new_tables(con)
    return con


@contextmanager
def transaction(path: Path, wait: float | None = None) -> Iterator[DuckDBPyConnection]:
    """Open for writing, creating the file if needed. All of the block is kept, or none of it."""
    _check_name(path)
    turn = _writers[path.resolve()]
    if not turn.acquire(timeout=-1 if wait is None else wait):
        raise Busy(f"{path} is in use by another thread. Let it finish, and retry.")
    try:
        deadline = _deadline(wait)
        with intending_to_write(path, deadline), _transaction(path, deadline) as con:
            yield con
    finally:
        turn.release()


def _deadline(wait: float | None) -> float:
    return time.monotonic() + (LOCK_WAIT_SECONDS if wait is None else wait)


@contextmanager
def _transaction(path: Path, deadline: float) -> Iterator[DuckDBPyConnection]:
    is_new = not _is_made(path)
    if is_new:
        con = _create(path, deadline)
    else:
        # Opening someone else's file to write could change it.
        _open_checked(path, deadline)[0].close()
        con = _open(path, deadline, read_only=False)
    version = None
    try:
        con.begin()
        version = stored_version(con, path)
        migrate(con, version)
        yield con
        con.commit()
    except BaseException as error:
        con.close()
        if is_new and version == 0:
            path.unlink(missing_ok=True)
        if isinstance(error, duckdb.OperationalError):  # a full disk, or no memory
            raise CitytwinError(
                f"{path} could not be written, and holds what it held before. Free some disk "
                f"space or memory and try again. {error}"
            ) from error
        raise
    con.close()  # checkpoints, so that a copy of the file is whole without its .wal


def _create(path: Path, deadline: float) -> DuckDBPyConnection:
    _remove_stub(path, under=1)  # DuckDB refuses an empty file
    try:
        return _open(path, deadline, read_only=False)
    except CitytwinError as error:
        if not isinstance(error, Busy):
            _remove_stub(path, under=HEADER_BYTES)  # what a full disk took of it
        raise


def _remove_stub(path: Path, under: int) -> None:
    with suppress(OSError):
        if path.stat().st_size < under:
            path.resolve().unlink()


def load_spatial(con: DuckDBPyConnection) -> None:
    """Only where it is needed: each connection checks the signature of its 80 MB anew."""
    # A bare INSTALL downloads, and ibis tries one unless the extension counts as installed.
    folder = Path(duckdb_extension_spatial.__path__[0], "extensions", f"v{duckdb.__version__}")
    con.execute(f"INSTALL {literal(folder / 'spatial.duckdb_extension')}; LOAD spatial")


def _open_checked(path: Path, deadline: float) -> tuple[DuckDBPyConnection, int]:
    con = _open(path, deadline, read_only=True)
    try:
        return con, stored_version(con, path)
    except BaseException:
        con.close()
        raise


def _open(path: Path, deadline: float, read_only: bool) -> DuckDBPyConnection:
    while True:
        try:
            con = duckdb.connect(path.resolve(), read_only=read_only, config=dict(SETTINGS))
        except duckdb.Error as error:
            holder = _lock_holder(error)
            if holder is None:
                raise CitytwinError(
                    f"{path} cannot be opened as a warehouse. Check the name, and that its "
                    f"folder exists, has room and can be written. {error}"
                ) from error
            if time.monotonic() > deadline:
                raise Busy(
                    f"{path} is in use by {holder}. Close it there, or let it finish, and retry."
                ) from error
            time.sleep(POLL_SECONDS)
        else:
            con.execute("SET enable_progress_bar = false")
            return con


def _lock_holder(error: duckdb.Error) -> str | None:
    if isinstance(error, duckdb.ConnectionException):
        return "another connection in this program"
    if held := re.search(r"(?:lock is held|already open) in\s+(.*?\(PID \d+\))", str(error)):
        return held[1]
    return "another program" if "set lock" in str(error) else None
