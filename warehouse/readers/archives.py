"""Zips, within limits. Workbooks are zips too."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from warehouse.errors import CitytwinError, reading
from warehouse.readers.formats import ZIP_METHODS

SUFFIXES = (".zip", ".shz", ".kmz")
ALWAYS_SAFE_BYTES = 2**28  # a small .dbf of blank fields can shrink a thousandfold
MOST_EXPANSION = 200  # real maps, BAG extracts and IFC models grow up to some 20 times
MOST_MEMBERS = 10_000


def check_archive(path: Path, archive: zipfile.ZipFile, remedy: str) -> None:
    """By the declared sizes, which is sound because zipfile gives no more than is declared."""
    entries = archive.infolist()
    size = sum(entry.file_size for entry in entries)
    if size > max(ALWAYS_SAFE_BYTES, MOST_EXPANSION * path.stat().st_size):
        raise CitytwinError(
            f"{path} expands to {size >> 20:,} MiB, over {MOST_EXPANSION} times its size. {remedy}"
        )
    if len(entries) > MOST_MEMBERS:
        raise CitytwinError(f"{path} holds over {MOST_MEMBERS:,} files. {remedy}")
    if any(entry.compress_type not in ZIP_METHODS for entry in entries):
        raise CitytwinError(f"{path} is not packed with plain Deflate. {remedy}")


@contextmanager
def unpacked(path: Path) -> Iterator[list[Path]]:
    """Its files and folders, for a while. Errors name them as if the zip were their folder."""
    with TemporaryDirectory(prefix="citytwin-") as temporary:
        folder = Path(temporary, path.stem)  # in town.gdb.zip, the folder itself is the map
        remedy = "Download it again, or unpack it and load its files."
        with reading(path, "a zip", remedy), zipfile.ZipFile(path) as archive:
            check_archive(path, archive, "If you trust it, unpack it and load its files.")
            archive.extractall(folder)
        try:
            yield sorted(f for f in Path(temporary).rglob("*") if not f.name.startswith("."))
        except CitytwinError as error:
            raise CitytwinError(str(error).replace(str(folder), str(path))) from error.__cause__
