"""Stream a scan into `points`, in millimetres of the warehouse's coordinate system."""

import hashlib

import laspy
import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from warehouse.crs import FARTHEST, Placement, horizontal_unit, place, vertical_unit
from warehouse.errors import CitytwinError
from warehouse.loading.options import LoadOptions, Source
from warehouse.messages import Progress
from warehouse.points import GROUND_CLASS, small_cache
from warehouse.readers.las import Scan, open_scan, read_chunks
from warehouse.schema import append

UNCLASSIFIED = (
    "No point is classed as ground (class 2), so this scan gives no building heights. "
    "Classify the ground first, with PDAL's filters.smrf for example, and load it again."
)


def load_points(
    con: DuckDBPyConnection, source: Source, options: LoadOptions, progress: Progress
) -> None:
    scan = open_scan(source.path)
    source.scan_date = options.scan_date or scan.flown
    source.ground_count = 0
    if not scan.point_count:
        source.notes.append("It holds no points.")
        return
    if scan.crs_problem and not options.crs:
        raise CitytwinError(f"{scan.path} {scan.crs_problem}. Name the true one with --crs.")
    with source.path.open("rb") as file:
        source.checksum = hashlib.file_digest(file, "sha256").hexdigest()

    placement, z_unit = None, 1.0
    corners = []
    with small_cache(con):
        for chunk in read_chunks(scan):
            if placement is None:  # by the points, as the bounds in headers are often wrong
                centre = (float(np.median(chunk.x[:999])), float(np.median(chunk.y[:999])))
                placement = place(con, scan.path, scan.crs, options.crs, centre)
                source.crs = placement.source.name
                source.notes += placement.notes
                z_unit = _z_unit(source, scan, placement, options)
            table, box = _as_table(source, chunk, placement, z_unit)
            append(con, "points", table)
            corners += box
            source.row_count += len(table)
            source.ground_count += int(
                np.count_nonzero(table["classification"].to_numpy() == GROUND_CLASS)
            )
            progress(source.path.name, source.row_count / scan.point_count)
    source.xmin, source.ymin = np.min(corners, axis=0).tolist()
    source.xmax, source.ymax = np.max(corners, axis=0).tolist()
    if not source.ground_count:
        source.notes.append(UNCLASSIFIED)


def _z_unit(source: Source, scan: Scan, placement: Placement, options: LoadOptions) -> float:
    unit = options.height_unit or scan.z_unit or vertical_unit(options.crs)
    if unit is None:
        unit = horizontal_unit(placement.source)
        if unit != 1:
            source.notes.append(
                "It names no vertical unit, so z is taken to be in the unit of x and y. "
                "If z is in metres, load it again with --height-unit m."
            )
    if unit != 1:
        source.notes.append(f"Converted z to metres, at {unit:.4f} m a unit.")
    return unit


def _as_table(
    source: Source, chunk: laspy.ScaleAwarePointRecord, placement: Placement, z_unit: float
) -> tuple[pa.Table, list[tuple[float, float]]]:
    x, y = placement.move(np.asarray(chunk.x), np.asarray(chunk.y))
    z = np.asarray(chunk.z) * z_unit
    low, high = (x.min(), y.min()), (x.max(), y.max())
    if not np.abs([*low, *high, z.min(), z.max()]).max() < FARTHEST:
        raise CitytwinError(
            f"{source.path} has points that lie outside its coordinate system. Check --crs, and "
            "the scale and offset in its header."
        )
    table = pa.table(
        {
            "x": _decimals(x),
            "y": _decimals(y),
            "z": _decimals(z),
            "classification": np.asarray(chunk.classification),
            "last_return": np.asarray(chunk.return_number) >= np.asarray(chunk.number_of_returns),
            "withheld": np.asarray(chunk.withheld).astype(bool),
            "source_id": np.full(len(x), source.source_id, dtype=np.int32),
        }
    )
    return table.take(_map_order(x, y, low, high)), [low, high]


def _decimals(metres: np.ndarray) -> pa.Array:
    """A DECIMAL(12,3) is a count of millimetres: smaller than a DOUBLE, and faster to store."""
    millimetres = np.rint(metres * 1000).astype(np.int64)
    return pa.Array.from_buffers(
        pa.decimal64(12, 3), len(metres), [None, pa.py_buffer(millimetres)]
    )


def _map_order(
    x: np.ndarray, y: np.ndarray, low: tuple[float, float], high: tuple[float, float]
) -> np.ndarray:
    """Neighbours on the map become neighbours in the table, so a box needs few row groups."""
    side = max(high[0] - low[0], high[1] - low[1], 1.0) / 15.99
    column, row = ((x - low[0]) / side).astype(np.uint8), ((y - low[1]) / side).astype(np.uint8)
    z_order = (row >> 2 << 6) | (column >> 2 << 4) | ((row & 3) << 2) | (column & 3)
    return np.argsort(z_order, kind="stable")
