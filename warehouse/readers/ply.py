"""The vertices of a PLY file, ASCII or binary, a chunk at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from pyproj import CRS
from pyproj.exceptions import CRSError

from warehouse.crs import LOCAL, PLAIN_METRES, vertical_unit
from warehouse.errors import CitytwinError, reading
from warehouse.messages import listed
from warehouse.readers.point_lines import Layout, read_lines
from warehouse.readers.scan import (
    AXES,
    CHUNK_POINTS,
    Chunk,
    Scan,
    as_chunk,
    centre_of,
    faults,
    find_fields,
)

REMEDY = "Export or download it again."
LONGEST_HEADER = 2**20
BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
TYPES |= {"float": "f4", "double": "f8"}  # its other names, such as uint8, are numpy's too


@dataclass
class Element:
    name: str
    count: int
    properties: dict[str, str] = field(default_factory=dict)  # name: type


@dataclass
class Header:
    path: Path
    size: int = 0  # bytes
    lines: int = 0
    byte_order: str = ""  # none for ASCII
    crs: str | None = None
    elements: list[Element] = field(default_factory=list)

    def split(self) -> tuple[list[Element], Element, list[Element]]:
        """The elements before the vertices, the vertices, and those after them."""
        at = [element.name for element in self.elements].index("vertex")
        return self.elements[:at], self.elements[at], self.elements[at + 1 :]

    def record(self, element: Element) -> np.dtype:
        if "list" in element.properties.values():
            raise ValueError("lists stand before or among its vertices")
        kinds = (np.dtype(TYPES.get(kind, kind)).str[1:] for kind in element.properties.values())
        formats = [self.byte_order + kind for kind in kinds]
        return np.dtype(list(zip(element.properties, formats, strict=True)))


def open_ply(path: Path) -> Scan:
    with reading(path, "PLY", REMEDY):
        header = _header(path)
        _, vertices, after = header.split()
        record, fields = header.record(vertices), find_fields(list(vertices.properties))
    if not set(AXES) <= set(fields):
        raise CitytwinError(
            f"{path} has no x, y and z. Its vertices have: {listed(vertices.properties)}. {REMEDY}"
        )
    is_mesh = any(element.name == "face" and element.count for element in after)
    notes = ["It is a mesh, of which only the vertices are read. Models load as cad."] * is_mesh
    chunks = partial(_chunks, header, fields, notes)
    first = next(chunks(), None)
    if first is None:
        return Scan(path, 0, chunks)
    centre, (crs, problem) = centre_of(first.x, first.y), _crs(header.crs)
    is_single = header.byte_order and record[fields["x"]].name == "float32"
    return Scan(
        path,
        vertices.count,
        chunks,
        centre,
        crs,
        problem,
        z_unit=vertical_unit(crs),
        xy_step=float(np.spacing(np.float32(np.abs(centre).max()))) if is_single else 0,
        notes=notes,
    )


def _header(path: Path) -> Header:
    header = Header(path)
    with path.open("rb") as file:
        if file.read(6).removeprefix(b"\xef\xbb\xbf")[:3].lower() != b"ply":
            raise ValueError("it does not begin with 'ply'")
        file.seek(0)
        while line := file.readline(LONGEST_HEADER - file.tell()):
            header.lines += 1
            match line.decode(errors="replace").split():
                case ["format", name, _]:
                    header.byte_order = BYTE_ORDERS[name]
                case ["comment", word, *text] if word.lower().rstrip(":") == "crs":
                    header.crs = " ".join(text)
                case ["element", name, count] if count.isdecimal():
                    header.elements.append(Element(name, int(count)))
                case ["property", kind, *_, name] if header.elements:
                    header.elements[-1].properties[name] = kind
                case ["end_header"]:
                    if not any(element.name == "vertex" for element in header.elements):
                        raise ValueError("its header names no vertices")
                    header.size = file.tell()
                    return header
    raise ValueError("its header has no end")


def _crs(text: str | None) -> tuple[CRS | None, str | None]:
    try:
        crs = PLAIN_METRES if text == LOCAL else CRS.from_user_input(text) if text else None
    except CRSError:
        return None, "names a coordinate system that cannot be read"
    return crs, None


def _chunks(header: Header, fields: dict[str, int], notes: list[str]) -> Iterator[Chunk]:
    before, vertices, after = header.split()
    # Where nothing should follow, read to the end: a count that is too low would lose points.
    most = vertices.count if any(element.count for element in after) else None
    if header.byte_order:
        chunks = _binary_chunks(header, fields, most)
    else:
        skip = header.lines + sum(element.count for element in before)
        layout = Layout(header.path, skip, " ", len(vertices.properties), fields)
        chunks = read_lines(layout, notes, most)
    count = 0
    with reading(header.path, "PLY", REMEDY):
        for chunk in chunks:
            count += len(chunk.x)
            yield chunk
    if count != vertices.count:
        cause = "is cut short" if count < vertices.count else "has a wrong header"
        raise CitytwinError(
            f"{header.path} {cause}: it holds {count:,} points, and says {vertices.count:,}. "
            + REMEDY
        )


def _binary_chunks(header: Header, fields: dict[str, int], most: int | None) -> Iterator[Chunk]:
    before, vertices, _ = header.split()
    record, names = header.record(vertices), list(vertices.properties)
    start = header.size + sum(e.count * header.record(e).itemsize for e in before if e.count)
    room = (header.path.stat().st_size - start) // record.itemsize
    count = room if most is None else min(room, most)
    for done in range(0, count, CHUNK_POINTS):
        offset = start + done * record.itemsize
        rows = np.fromfile(header.path, record, min(CHUNK_POINTS, count - done), offset=offset)
        values = {name: rows[names[position]] for name, position in fields.items()}
        if len(bad := np.flatnonzero(faults(values))):
            raise CitytwinError(
                f"{header.path}: vertex {done + bad[0] + 1:,} has a coordinate that is NaN or "
                "infinite, or a class that is not one of 0 to 255. Export it without such points."
            )
        yield as_chunk(values)
