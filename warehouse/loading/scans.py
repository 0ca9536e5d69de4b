"""Stream a scan into `points`, in millimetres of the warehouse's coordinate system."""

import hashlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import laspy
import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from warehouse.crs import FARTHEST, Placement, horizontal_unit, place, vertical_unit
from warehouse.errors import CitytwinError
from warehouse.loading.options import LoadOptions, Source
from warehouse.messages import Progress, counted
from warehouse.points import GROUND_CLASS, small_cache
from warehouse.readers.las import Scan, open_scan, read_chunks
from warehouse.schema import append

ROW_GROUP = 122_880  # DuckDB's
BATCH_POINTS = 12 * ROW_GROUP
UNCLASSIFIED = (
    "No point is classed as ground (class 2), so this scan gives no building heights. "
    "Classify the ground first, with PDAL's filters.smrf for example, and load it again."
)


def load_points(
    con: DuckDBPyConnection, sources: list[Source], options: LoadOptions, progress: Progress
) -> None:
    # Every header first, so that a bad tile is found before an hour is spent on the others.
    streams = [_open(con, source, options) for source in sources]
    total, done = sum(source.row_count for source in sources), 0
    batches = _whole_row_groups(chain.from_iterable(streams))
    with small_cache(con), ThreadPoolExecutor(1) as reader:
        ahead = reader.submit(next, batches, None)
        while (batch := ahead.result()) is not None:
            ahead = reader.submit(next, batches, None)  # decode the next while this one is stored
            append(con, "points", batch)
            done += len(batch)
            progress(f"Loading {counted(total, 'point')}", done / total)


def _open(con: DuckDBPyConnection, source: Source, options: LoadOptions) -> Iterable[pa.Table]:
    scan = open_scan(source.path)
    source.row_count, source.ground_count = scan.point_count, 0
    source.scan_date = options.scan_date or scan.flown
    if not scan.point_count:
        source.notes.append("It holds no points.")
        return ()
    if scan.crs_problem and not options.crs:
        raise CitytwinError(f"{scan.path} {scan.crs_problem}. Name the true one with --crs.")
    placement = place(con, scan.path, scan.crs, options.crs, scan.centre)
    source.crs = placement.source.name
    source.notes += placement.notes
    return _tables(source, scan, placement, _z_unit(source, scan, placement, options))


def _tables(source: Source, scan: Scan, placement: Placement, z_unit: float) -> Iterator[pa.Table]:
    """Rows for `points`. At the end, `source` has what only a pass over the file can tell."""
    corners, ground_count = [], 0
    for chunk in read_chunks(scan):
        table, box = _as_table(source, chunk, placement, z_unit)
        corners += box
        ground_count += int(np.count_nonzero(table["classification"].to_numpy() == GROUND_CLASS))
        yield table
    source.ground_count = ground_count
    source.xmin, source.ymin = np.min(corners, axis=0).tolist()
    source.xmax, source.ymax = np.max(corners, axis=0).tolist()
    with source.path.open("rb") as file:
        source.checksum = hashlib.file_digest(file, "sha256").hexdigest()
    if not ground_count:
        source.notes.append(UNCLASSIFIED)


def _whole_row_groups(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """DuckDB compresses full row groups on all cores. Part-filled ones it writes twice."""
    waiting: list[pa.Table] = []
    for table in tables:
        waiting.append(table)
        if sum(map(len, waiting)) >= BATCH_POINTS:
            rows = pa.concat_tables(waiting)
            groups = (rows.slice(i, ROW_GROUP) for i in range(0, BATCH_POINTS, ROW_GROUP))
            yield pa.concat_tables(group.combine_chunks() for group in groups)
            waiting = [rows.slice(BATCH_POINTS)]
    if waiting:
        yield pa.concat_tables(waiting)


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
