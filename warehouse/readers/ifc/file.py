"""Open an IFC or .ifczip file, if it is whole."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ifcopenshell
from ftfy import guess_bytes

from warehouse.errors import CitytwinError, reading
from warehouse.messages import counted
from warehouse.readers.archives import check_archive

LARGEST = 2_000_000_000  # bytes of IFC text
# The parser knows one edition of each. Rooms, walls and doors are alike in the others.
SCHEMAS = {b"IFC2X3": b"IFC2X3", b"IFC4X": b"IFC4X3_ADD2", b"IFC4": b"IFC4"}
STATED = (1, 2)  # the categories of forward and inverse attributes
REMEDY = "Export it again as IFC2X3, IFC4 or IFC4X3, in the .ifc or .ifczip format."

Entity = Any  # its attributes depend on the schema, so they cannot be typed


def optional(entity: Entity, name: str) -> Any:
    """An attribute that not every class or schema has. getattr would import all EXPRESS rules."""
    return getattr(entity, name) if entity.get_attribute_category(name) in STATED else None


@contextmanager
def open_ifc(
    path: Path, notes: list[str] | None = None, lazy: bool = False
) -> Iterator[ifcopenshell.file]:
    """The parsed model. Whatever goes wrong while it is read is told with the file's name.

    `lazy` parses only what is read, which saves time and memory.
    """
    notes = [] if notes is None else notes
    with reading(path, "IFC", REMEDY), TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder) / "model.ifc"
        room_count = _write_checked(path, copy, notes)
        ifcopenshell.get_log()  # empties it
        model: Entity = ifcopenshell.open(copy, lazy=lazy)
        faults = _faults()
        if faults and len(model.by_type("IfcSpace")) < room_count:
            raise CitytwinError(f"{path} is damaged, and rooms are lost ({faults[0]}). {REMEDY}")
        yield model
        if faults := faults + _faults():
            told = f"{counted(len(faults), 'fault')}, the first: {faults[0]}"
            notes.append(f"It is damaged, so parts may be missing or misshapen ({told}).")


def _faults() -> list[str]:
    """The parser skips what it cannot read, and says so only in its log."""
    return re.findall(r"^\[error\].*\] (.{,120})", ifcopenshell.get_log(), re.MULTILINE)


def _write_checked(path: Path, copy: Path, notes: list[str]) -> int:
    """Write its text as the parser needs it. Returns the number of rooms in it."""
    _check_size(path, path.stat().st_size)
    text = path.read_bytes()
    text = _escaped(_unpacked(path) if text.startswith(b"PK") else text, notes)
    if b"ISO-10303-21" not in text[:65_536]:
        raise CitytwinError(f"{path} is no IFC file: it does not begin ISO-10303-21. {REMEDY}")
    # ifcopenshell reads a truncated file without complaint.
    if b"END-ISO-10303-21" not in text[-65_536:]:
        raise CitytwinError(
            f"{path} is cut short: it does not end with END-ISO-10303-21. Get a whole copy."
        )
    schema = re.search(rb"FILE_SCHEMA\s*\(\s*\(\s*'([^']*)'", text[:65_536])
    if schema:
        known = next((SCHEMAS[s] for s in SCHEMAS if schema[1].upper().startswith(s)), None)
        if not known:
            raise CitytwinError(f"{path} has the schema {schema[1].decode()}. {REMEDY}")
        text = text.replace(schema[0], b"FILE_SCHEMA(('" + known + b"'", 1)
    copy.write_bytes(text)
    return text.count(b"IFCSPACE(")


def _check_size(path: Path, size: int) -> None:
    if size > LARGEST:
        raise CitytwinError(f"{path} is over the limit of 2 GB. Export the architecture alone.")


def _unpacked(path: Path) -> bytes:
    if not zipfile.is_zipfile(path):
        raise CitytwinError(f"{path} is cut short: the zip has no end. Get a whole copy.")
    with zipfile.ZipFile(path) as archive:
        check_archive(path, archive, "If you trust it, unpack it and load the .ifc.")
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
        size = models[0].file_size
        _check_size(path, size)
        with archive.open(models[0]) as packed:
            return packed.read(size)  # and no more, whatever it really holds


def _escaped(text: bytes, notes: list[str]) -> bytes:
    """IFC is ASCII, with escapes. The parser drops the plain accents that some tools write."""
    if text.isascii():
        return text
    letters, encoding = guess_bytes(text)
    if not encoding.startswith("utf"):
        notes.append("Its text was read as Windows-1252. If names look wrong, save it as UTF-8.")
    return re.sub(
        r"[^\x00-\x7f]+",
        lambda run: f"\\X2\\{run[0].encode('utf-16-be').hex().upper()}\\X0\\",
        letters.removeprefix("\ufeff"),
    ).encode()
