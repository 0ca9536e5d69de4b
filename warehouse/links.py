"""Scans whose points stay in their files, and the check that those are still what was linked."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError, reading
from warehouse.messages import counted

if TYPE_CHECKING:
    from warehouse.readers.scan import Chunk


class Link(NamedTuple):
    source_id: int
    path: str
    checksum: str
    bytes: int
    modified: int
    conversion: str

    def check(self) -> int:
        """Raises unless the file is as it was. Returns when it was last written."""
        path = Path(self.path)
        if not path.is_file():
            raise CitytwinError(
                f"The linked scan {path} is no longer there. If it moved, link it from its new "
                "place: citytwin load DB points FILE --link. If it is gone, load the scans that "
                "remain with --replace."
            )
        now = path.stat()
        # A copy or a restored backup has another date, and the same content.
        if now.st_size != self.bytes or (
            now.st_mtime_ns != self.modified and _checksum(path, now.st_mtime_ns) != self.checksum
        ):
            raise CitytwinError(
                f"The linked scan {path} has changed since it was linked. Link it again: "
                "citytwin load DB points FILE --link."
            )
        return now.st_mtime_ns


class Run(NamedTuple):
    """Some consecutive points of a linked file."""

    link: Link
    first: int
    end: int

    def decode(self) -> "Chunk":
        """In millimetres on the warehouse's map."""
        from warehouse.conversion import Conversion, converted
        from warehouse.readers.las_runs import read_run

        self.link.check()
        path, how = Path(self.link.path), Conversion(**json.loads(self.link.conversion))
        return converted(read_run(path, self.first, self.end), how, path)


def links(con: DuckDBPyConnection, which: str = "true") -> list[Link]:
    """The linked scans for which an SQL condition on `sources` holds."""
    rows = con.execute(f"""
        SELECT {", ".join(Link._fields)} FROM sources JOIN scan_files USING (source_id)
        WHERE is_linked AND row_count > 0 AND ({which}) ORDER BY source_id
    """).fetchall()
    return [Link(*row) for row in rows]


def check_links(con: DuckDBPyConnection) -> None:
    """Raises if any linked file moved or changed, and notes the new date of one that did not."""
    faults = []
    for link in links(con):
        try:
            if (modified := link.check()) != link.modified:
                update = "UPDATE scan_files SET modified = ? WHERE source_id = ?"
                con.execute(update, [modified, link.source_id])
        except CitytwinError as fault:
            faults.append(fault)
    if faults:
        more = f" {counted(len(faults), 'linked scan')} moved or changed." * (len(faults) > 1)
        raise CitytwinError(f"{faults[0]}{more}")


def checksum_of(path: Path) -> str:
    with reading(path, "a file", "Check its permissions."), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache
def _checksum(path: Path, modified: int) -> str:
    return checksum_of(path)
