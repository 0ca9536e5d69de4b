"""Stream a scan into `points`, in millimetres of the warehouse's coordinate system."""

import hashlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection
from pyproj import CRS

from warehouse.crs import FARTHEST, PLAIN_METRES, Placement, horizontal_unit, place, vertical_unit
from warehouse.errors import CitytwinError
from warehouse.loading.options import LoadOptions, Source
from warehouse.messages import Progress, counted
from warehouse.point_rows import decimals, map_order, whole_row_groups
from warehouse.points import GROUND_CLASS, small_cache
from warehouse.readers import las, ply, xyz
from warehouse.readers.scan import Chunk, Scan
from warehouse.schema import append

UNCLASSIFIED = "No point is classed as ground (class 2), so `build` will find the ground itself."
COARSEST_STEP = 0.01  # m between the coordinates that a file can hold
DEGREE = 111_000  # m
Units = tuple[float, float]  # the factors for x and y, and for z


def load_points(
    con: DuckDBPyConnection, sources: list[Source], options: LoadOptions, progress: Progress
) -> None:
    # Every header first, so that a bad tile is found before an hour is spent on the others.
    streams = [_open(con, source, options) for source in sources]
    total, done = sum(source.row_count for source in sources), 0
    batches = whole_row_groups(chain.from_iterable(streams))
    with small_cache(con), ThreadPoolExecutor(1) as reader:
        ahead = reader.submit(next, batches, None)
        while (batch := ahead.result()) is not None:
            ahead = reader.submit(next, batches, None)  # decode the next while this one is stored
            append(con, "points", batch)
            done += len(batch)
            progress(f"Loaded {counted(done, 'point')}", min(done / total, 1))


def _open_scan(path: Path) -> Scan:
    suffix = path.suffix.lower()
    if suffix in xyz.SUFFIXES:
        return xyz.open_xyz(path)
    return ply.open_ply(path) if suffix == ".ply" else las.open_las(path)


def _open(con: DuckDBPyConnection, source: Source, options: LoadOptions) -> Iterable[pa.Table]:
    scan = _open_scan(source.path)
    source.row_count, source.ground_count = scan.point_count, 0
    source.scan_date = options.scan_date or scan.flown
    if not scan.point_count:
        source.notes.append("It holds no points.")
        return ()
    if scan.crs_problem and not options.crs:
        raise CitytwinError(f"{scan.path} {scan.crs_problem}. Name the true one with --crs.")
    given = options.crs or (PLAIN_METRES if scan.crs == PLAIN_METRES else None)
    placement = place(con, scan.path, scan.crs, given, scan.centre)
    source.crs = placement.source.name
    source.notes += placement.notes
    xy_unit = _xy_unit(source, scan, placement.source)
    z_unit = _z_unit(source, scan, xy_unit * horizontal_unit(placement.source), options)
    return _tables(source, scan, placement, (xy_unit, z_unit))


def _xy_unit(source: Source, scan: Scan, crs: CRS) -> float:
    """What x and y are multiplied by: 1, unless a file in feet is to give plain metres."""
    unit = DEGREE if crs.is_geographic else horizontal_unit(crs)
    if (step := scan.xy_step * unit) > COARSEST_STEP:
        source.notes.append(
            f"It holds map coordinates as float32, which has rounded them to steps of {step:.2g} "
            "m and distorts small objects. Export it again with doubles, or as LAZ."
        )
    if not scan.xy_unit or abs(scan.xy_unit / unit - 1) < 0.01:
        return 1
    if crs == PLAIN_METRES:
        source.notes.append(f"Converted x and y to metres, at {scan.xy_unit:.4f} m a unit.")
        return scan.xy_unit
    source.notes.append(
        f"It says that x and y are in units of {scan.xy_unit:.4g} m, but is read in the unit of "
        f"{crs.name}. If the file is right, its sizes and heights are wrong: check --crs."
    )
    return 1


def _tables(source: Source, scan: Scan, placement: Placement, units: Units) -> Iterator[pa.Table]:
    """Rows for `points`. At the end, `source` has what only a pass over the file can tell."""
    corners, count, ground_count = [], 0, 0
    for chunk in scan.chunks():
        table, box = _as_table(source, chunk, placement, units)
        corners += box
        count += len(table)
        ground_count += int(np.count_nonzero(table["classification"].to_numpy() == GROUND_CLASS))
        yield table
    source.notes[:0] = scan.notes
    source.row_count, source.ground_count = count, ground_count
    source.xmin, source.ymin = np.min(corners, axis=0).tolist()
    source.xmax, source.ymax = np.max(corners, axis=0).tolist()
    with source.path.open("rb") as file:
        source.checksum = hashlib.file_digest(file, "sha256").hexdigest()
    if not ground_count:
        source.notes.append(UNCLASSIFIED)


def _z_unit(source: Source, scan: Scan, xy_unit: float, options: LoadOptions) -> float:
    unit = options.height_unit or scan.z_unit or vertical_unit(options.crs)
    if unit is None:
        unit = xy_unit
        if unit != 1:
            source.notes.append(
                "It names no vertical unit, so z is taken to be in the unit of x and y. "
                "If z is in metres, load it again with --height-unit m."
            )
    if unit != 1:
        source.notes.append(f"Converted z to metres, at {unit:.4f} m a unit.")
    return unit


def _as_table(
    source: Source, chunk: Chunk, placement: Placement, units: Units
) -> tuple[pa.Table, list[tuple[float, float]]]:
    x, y = (chunk.x, chunk.y) if units[0] == 1 else (chunk.x * units[0], chunk.y * units[0])
    x, y = placement.move(x, y)
    z = chunk.z * units[1]
    low, high = (x.min(), y.min()), (x.max(), y.max())
    if not np.abs([*low, *high, z.min(), z.max()]).max() < FARTHEST:
        raise CitytwinError(
            f"{source.path} has points that lie outside its coordinate system. Check --crs, and "
            "its columns, or the scale and offset in its header."
        )
    table = pa.table(
        {
            "x": decimals(x),
            "y": decimals(y),
            "z": decimals(z),
            "classification": chunk.classification,
            "last_return": chunk.last_return,
            "withheld": chunk.withheld,
            "source_id": np.full(len(x), source.source_id, dtype=np.int32),
        }
    )
    return table.take(map_order(x, y, low, high)), [low, high]
