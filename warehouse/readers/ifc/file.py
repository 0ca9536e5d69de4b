"""Open an IFC or .ifczip file, if it is whole."""

import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ifcopenshell

from warehouse.errors import CitytwinError, reading

LARGEST = 2_000_000_000  # bytes of IFC text
MOST_EXPANSION = 200  # real models expand 5 to 20 times
REMEDY = "Export it again as IFC2X3, IFC4 or IFC4X3, in the .ifc or .ifczip format."

Entity = Any  # its attributes depend on the schema, so they cannot be typed


@contextmanager
def open_ifc(path: Path) -> Iterator[ifcopenshell.file]:
    """The parsed model. Whatever goes wrong while it is read is told with the file's name."""
    with reading(path, "IFC", REMEDY), TemporaryDirectory() as folder:
        with path.open("rb") as file:
            is_zip = file.read(2) == b"PK"
        text = _unpack(path, Path(folder) / "model.ifc") if is_zip else path
        _check_whole(path, text)
        yield ifcopenshell.open(text, format=".ifc")


def _unpack(path: Path, target: Path) -> Path:
    if not zipfile.is_zipfile(path):
        raise CitytwinError(f"{path} is cut short: the zip has no end. Get a whole copy.")
    with zipfile.ZipFile(path) as archive:
        models = [
            member
            for member in archive.infolist()
            if member.filename.lower().endswith(".ifc")
            and not Path(member.filename).name.startswith("._")  # macOS adds these
        ]
        if len(models) != 1:
            raise CitytwinError(
                f"{path} holds {len(models)} .ifc files, not one. Unpack it and load those."
            )
        # zipfile reads no further than the size that is declared.
        if models[0].file_size > min(LARGEST, MOST_EXPANSION * path.stat().st_size):
            raise CitytwinError(
                f"{path} expands to {models[0].file_size / 1e6:,.0f} MB, past the limit of 2 GB or "
                f"{MOST_EXPANSION} times its size. If you trust it, unpack it and load the .ifc."
            )
        with archive.open(models[0]) as packed, target.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    return target


def _check_whole(path: Path, text: Path) -> None:
    """ifcopenshell reads a truncated file without complaint, and leaves out the rest."""
    size = text.stat().st_size
    if size > LARGEST:
        raise CitytwinError(f"{path} is over the limit of 2 GB. Export the architecture alone.")
    with text.open("rb") as file:
        head = file.read(65_536)
        file.seek(max(size - 65_536, 0))
        tail = file.read()
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise CitytwinError(f"{path} is saved as UTF-16. Save it as UTF-8, or export it again.")
    if b"ISO-10303-21" not in head:
        raise CitytwinError(f"{path} is no IFC file: it does not begin ISO-10303-21. {REMEDY}")
    if b"END-ISO-10303-21" not in tail:
        raise CitytwinError(
            f"{path} is cut short: it does not end with END-ISO-10303-21. Get a whole copy."
        )
    schema = re.search(rb"FILE_SCHEMA\s*\(\s*\(\s*'([^']*)'", head)
    if schema and not schema[1].upper().startswith((b"IFC2X3", b"IFC4")):
        raise CitytwinError(f"{path} has the schema {schema[1].decode('latin-1')}. {REMEDY}")
