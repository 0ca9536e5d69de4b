"""Stream scans into `points`, in millimetres of the warehouse's coordinate system, or link them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from warehouse.conversion import Conversion, converted, extent_of
from warehouse.errors import CitytwinError
from warehouse.links import checksum_of
from warehouse.loading.options import LoadOptions, Source
from warehouse.loading.scan_index import add_squares, file_row, inherit_surveys, square_rows
from warehouse.loading.scan_units import settle
from warehouse.messages import Progress, counted
from warehouse.point_rows import decimals, map_order, whole_row_groups
from warehouse.points import GROUND_CLASS, small_cache
from warehouse.readers import las, ply, xyz
from warehouse.readers.las_runs import runs_of
from warehouse.readers.scan import Chunk, Scan, as_chunk
from warehouse.schema import append
from warehouse.squares import count_squares

UNCLASSIFIED = "No point is classed as ground (class 2), so `build` will find the ground itself."


class Opened(NamedTuple):
    source: Source
    scan: Scan
    how: Conversion | None  # None if it holds no points


def load_points(
    con: DuckDBPyConnection, sources: list[Source], options: LoadOptions, progress: Progress
) -> None:
    # Every header first, so that a bad tile is found before an hour is spent on the others.
    files = [_open(con, source, options) for source in sources]
    (_link if options.link else _store)(con, files, progress)


def _open(con: DuckDBPyConnection, source: Source, options: LoadOptions) -> Opened:
    scan = _open_scan(source.path)
    source.row_count, source.ground_count = scan.point_count, 0
    source.scan_date = options.scan_date or scan.flown
    if not scan.point_count:
        source.notes.append("It holds no points.")
        return Opened(source, scan, None)
    return Opened(source, scan, settle(con, source, scan, options))


def _open_scan(path: Path) -> Scan:
    suffix = path.suffix.lower()
    if suffix in xyz.SUFFIXES:
        return xyz.open_xyz(path)
    return ply.open_ply(path) if suffix == ".ply" else las.open_las(path)


def _store(con: DuckDBPyConnection, files: list[Opened], progress: Progress) -> None:
    total, done = sum(file.source.row_count for file in files), 0
    squares: list[np.ndarray] = []
    streams = (_tables(source, scan, how, squares) for source, scan, how in files if how)
    batches = whole_row_groups(chain.from_iterable(streams))
    with small_cache(con), ThreadPoolExecutor(1) as reader:
        ahead = reader.submit(next, batches, None)
        while (batch := ahead.result()) is not None:
            ahead = reader.submit(next, batches, None)  # decode the next while this one is stored
            append(con, "points", batch)
            done += len(batch)
            progress(f"Loaded {counted(done, 'point')}", min(done / total, 1))
    add_squares(con, squares)
    rows = [file_row(source, how, False) for source, _, how in files]
    append(con, "scan_files", pa.Table.from_pylist(rows))


def _tables(
    source: Source, scan: Scan, how: Conversion, squares: list[np.ndarray]
) -> Iterator[pa.Table]:
    """Rows for `points`. At the end, `source` has what only a pass over the file can tell."""
    extents, count, ground_count = [], 0, 0
    for raw in scan.chunks():
        chunk = converted(raw, how, source.path)
        extents.append(extent_of(chunk))
        count += len(chunk.x)
        ground_count += int(np.count_nonzero(chunk.classification == GROUND_CLASS))
        squares.append(square_rows(source.source_id, count_squares(chunk)))
        yield _as_table(source, chunk, 1000 * np.array(extents[-1]))
    source.notes[:0] = scan.notes
    source.row_count, source.ground_count = count, ground_count
    source.xmin, source.ymin = np.min(extents, axis=0)[:2].tolist()
    source.xmax, source.ymax = np.max(extents, axis=0)[2:].tolist()
    source.checksum = checksum_of(source.path)
    if not ground_count:
        source.notes.append(UNCLASSIFIED)


def _as_table(source: Source, chunk: Chunk, extent: np.ndarray) -> pa.Table:
    order = map_order(chunk.x, chunk.y, extent[:2].round().tolist(), extent[2:].round().tolist())
    columns = {name: values.take(order) for name, values in chunk._asdict().items()}
    source_id = np.full(len(order), source.source_id, dtype=np.int32)
    return pa.table(
        columns | {axis: decimals(columns[axis]) for axis in "xyz"} | {"source_id": source_id}
    )


def _link(con: DuckDBPyConnection, files: list[Opened], progress: Progress) -> None:
    rows = []
    with ThreadPoolExecutor() as readers:
        for done, row in enumerate(readers.map(_link_row, files)):
            progress("Linking", done / len(files))
            rows.append(row)
    append(con, "scan_files", pa.Table.from_pylist(rows))
    inherit_surveys(con, [file.source for file in files])


def _link_row(file: Opened) -> dict[str, object]:
    source, scan, how = file
    stat = source.path.stat()
    if how:
        runs_of(source.path)  # a file that was cut short has lost its table of chunks
        source.checksum, source.ground_count = checksum_of(source.path), None
        _claim_extent(source, scan, how)
    return file_row(source, how, True) | {"bytes": stat.st_size, "modified": stat.st_mtime_ns}


def _claim_extent(source: Source, scan: Scan, how: Conversion) -> None:
    """The header's, unless it is plainly wrong. The first build finds the true one."""
    west, south, east, north = scan.claimed
    if west <= scan.centre[0] <= east and south <= scan.centre[1] <= north:
        x, y = np.array([west, west, east, east]), np.array([south, north, south, north])
        with suppress(CitytwinError):
            corners = converted(as_chunk({"x": x, "y": y, "z": np.zeros(4)}), how, source.path)
            source.xmin, source.ymin, source.xmax, source.ymax = extent_of(corners)
