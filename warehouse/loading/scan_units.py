"""Settle a scan's coordinate system and units, and tell the user what was taken."""

from duckdb import DuckDBPyConnection
from pyproj import CRS

from warehouse.conversion import Conversion
from warehouse.crs import PLAIN_METRES, horizontal_unit, place, vertical_unit
from warehouse.errors import CitytwinError
from warehouse.loading.options import LoadOptions, Source
from warehouse.readers.scan import Scan
from warehouse.sql import scalar

COARSEST_STEP = 0.01  # m between the coordinates that a file can hold
DEGREE = 111_000  # m


def settle(con: DuckDBPyConnection, source: Source, scan: Scan, options: LoadOptions) -> Conversion:
    if scan.crs_problem and not options.crs:
        raise CitytwinError(f"{scan.path} {scan.crs_problem}. Name the true one with --crs.")
    given = options.crs or (PLAIN_METRES if scan.crs == PLAIN_METRES else None)
    placement = place(con, scan.path, scan.crs, given, scan.centre)
    source.crs = placement.source.name
    source.notes += placement.notes
    xy_unit = _xy_unit(source, scan, placement.source)
    z_unit = _z_unit(source, scan, xy_unit * horizontal_unit(placement.source), options)
    systems = None
    if placement.transformer:
        systems = placement.source.to_wkt(), scalar(con, "SELECT crs FROM warehouse_info")
    return Conversion(systems, float(xy_unit), float(z_unit))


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
