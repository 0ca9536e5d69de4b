"""The folder in which a build keeps what it has decoded of linked scans."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from duckdb import DuckDBPyConnection

from warehouse.sql import scalar

SUFFIX = ".points"


def scratch_folder(con: DuckDBPyConnection) -> Path:
    """Beside the warehouse, where workers on other machines find it too."""
    path = scalar(
        con, "SELECT path FROM duckdb_databases() WHERE database_name = current_database()"
    )
    return Path(f"{path}.decoded")


@contextmanager
def scratch_cleared(con: DuckDBPyConnection) -> Iterator[None]:
    folder = scratch_folder(con)
    _clear(folder)  # a build that was killed leaves it behind
    try:
        yield
    finally:
        _clear(folder)


def _clear(folder: Path) -> None:
    with suppress(OSError):
        for file in folder.glob(f"*{SUFFIX}"):
            file.unlink()
        folder.rmdir()
