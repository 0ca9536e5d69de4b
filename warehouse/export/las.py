"""LAS and LAZ 1.4, to the millimetre. Columns with no field of their own are extra bytes."""

from itertools import chain
from pathlib import Path

import laspy
import numpy as np
from duckdb import DuckDBPyConnection, DuckDBPyRelation
from laspy.point.dims import OLD_LASPY_NAMES
from lazrs import LazrsError

from warehouse.crs import LOCAL, parse_crs
from warehouse.errors import CitytwinError
from warehouse.export import Written
from warehouse.export.points import AXES, Points

SCALE = 0.001
REACH = SCALE * (2**31 - 1)  # m from the offset
COLOURS = {"red", "green", "blue"}
PLAIN_FORMAT, COLOUR_FORMAT = 6, 7
# Names that laspy, which most Python users read the file with, takes for its own.
RESERVED = ("bit_fields", "classification_flags", "header", "points", *OLD_LASPY_NAMES)


def write_las(con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path) -> Written:
    points = Points(con, rows, path, RESERVED)
    batches = iter(points)
    first = next(batches)
    header = _header(points, first)
    count = 0
    try:
        with laspy.open(path, mode="w", header=header) as file:
            for batch in chain([first], batches):
                file.write_points(_record(batch, header, path))
                count += len(batch)
    except LazrsError as error:  # which hides a full disk
        raise OSError(str(error)) from error
    return Written(count, "point", points.notes)


def _header(points: Points, first: np.ndarray) -> laspy.LasHeader:
    properties = points.fields[len(AXES) :]
    coloured = COLOURS.issubset(name for name, _ in properties)
    header = laspy.LasHeader(
        version="1.4", point_format=COLOUR_FORMAT if coloured else PLAIN_FORMAT
    )
    own = set(header.point_format.dimension_names)
    if extra := [laspy.ExtraBytesParams(*field) for field in properties if field[0] not in own]:
        header.add_extra_dims(extra)
        for field in header.vlrs.get("ExtraBytesVlr")[0].extra_bytes_structs:
            field.options = 0  # else laspy 2.7 states the first point's value as the range
    header.scales = np.full(3, SCALE)
    header.offsets = np.round([first[axis][0] for axis in AXES], -3)
    header.generating_software = "citytwin"
    if points.crs != LOCAL:
        header.add_crs(parse_crs(points.crs))
    return header


def _record(batch: np.ndarray, header: laspy.LasHeader, path: Path) -> laspy.PackedPointRecord:
    record = laspy.PackedPointRecord.zeros(len(batch), header.point_format)
    record["return_number"] = record["number_of_returns"] = np.ones(len(batch), np.uint8)
    for axis, offset in zip(AXES, header.offsets, strict=True):
        shifted = batch[axis] - offset
        if np.abs(shifted).max() > REACH:
            raise CitytwinError(
                f"{path.name} cannot hold points over 2,000 km apart in {axis}. Export to .ply."
            )
        record[axis.upper()] = np.round(shifted / SCALE)
    for name in (batch.dtype.names or ())[len(AXES) :]:
        field, values = header.point_format.dimension_by_name(name), batch[name]
        if field.is_standard and field.kind != laspy.DimensionKind.FloatingPoint:
            if not ((field.min <= values) & (values <= field.max) & (values % 1 == 0)).all():
                raise CitytwinError(
                    f"{path.name}: LAS's {name} is a whole number from {field.min} to "
                    f"{field.max}, and the column has other values. Give it another name with AS."
                )
            values = values.astype(np.int32)
        record[name] = values
    return record
