"""Binary PLY points, with coordinates as doubles."""

from pathlib import Path

import numpy as np
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from warehouse.export import Written
from warehouse.export.points import Points

TYPES = {  # PLY has no 64-bit integers: they become doubles, which are exact up to 2^53
    "int8": "char",
    "uint8": "uchar",
    "int16": "short",
    "uint16": "ushort",
    "int32": "int",
    "uint32": "uint",
    "float32": "float",
}
COUNT_DIGITS = 15


def write_ply(con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path) -> Written:
    points = Points(con, rows, path)
    fields = [
        (name, kind if np.dtype(kind).name in TYPES else "<f8") for name, kind in points.fields
    ]
    count = 0
    with path.open("wb") as file:
        file.write(_header(fields, points.crs, count))
        for batch in points:
            file.write(batch.astype(fields, copy=False).tobytes())
            count += len(batch)
        file.seek(0)
        file.write(_header(fields, points.crs, count))
    return Written(count, "point", points.notes)


def _header(fields: list[tuple[str, str]], crs: str, count: int) -> bytes:
    """Of one length whatever the count, which is only known at the end."""
    lines = [
        "ply",
        "format binary_little_endian 1.0",
        "comment written by citytwin" + " " * (COUNT_DIGITS - len(str(count))),
        f"comment crs {crs}",
        f"element vertex {count}",
        *(f"property {TYPES.get(np.dtype(kind).name, 'double')} {name}" for name, kind in fields),
        "end_header\n",
    ]
    return "\n".join(lines).encode("ascii", "replace")
