"""LAS, LAZ and COPC, a chunk at a time."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import laspy
import numpy as np
from laspy import DecompressionSelection as Layers
from pyproj import CRS
from pyproj.exceptions import CRSError

from warehouse.crs import horizontal_unit, vertical_unit
from warehouse.errors import CitytwinError, reading
from warehouse.readers.scan import CHUNK_POINTS, Chunk, Scan, centre_of

# LAS 1.4 compresses each field apart, so colour, intensity and time need not be decoded.
NEEDED = Layers.XY_RETURNS_CHANNEL | Layers.Z | Layers.CLASSIFICATION | Layers.FLAGS
POINTWISE = b"\x01\x00"  # the first of the compressors
REMEDY = "Download it again, or rewrite it with a current LAS tool."

LINEAR_UNIT_KEY, VERTICAL_CRS_KEY, VERTICAL_UNIT_KEY = 3076, 4096, 4099  # GeoTIFF keys
PROJECTED_CRS_KEY, USER_DEFINED = 3072, 32767
METRES_IN_UNIT = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937}
GPS_EPOCH = date(1980, 1, 6)
WEEK = 7 * 86400


def open_las(path: Path) -> Scan:
    serial = laspy.LazBackend.Lazrs  # the parallel one decodes a whole block to give a few points
    with reading(path, "LAS or LAZ", REMEDY), laspy.open(path, laz_backend=serial) as reader:
        header = reader.header
        allow_early_laz(header)
        if not header.are_points_compressed:
            room = (path.stat().st_size - header.offset_to_point_data) // header.point_format.size
            if room < header.point_count:
                raise CitytwinError(
                    f"{path} is cut short: it holds {max(room, 0):,} of its "
                    f"{header.point_count:,} points. {REMEDY}"
                )
        keys = {
            key.id: key.value_offset
            for record in header.vlrs.get("GeoKeyDirectoryVlr")
            for key in record.geo_keys
        }
        crs, problem = _crs(header, keys)
        z_unit = (
            vertical_unit(crs)
            or METRES_IN_UNIT.get(keys.get(VERTICAL_UNIT_KEY, 0))
            or _unit_of_vertical_crs(keys.get(VERTICAL_CRS_KEY, 0))
        )
        if not header.point_count:
            return Scan(path, 0, partial(_chunks, path))
        first = reader.read_points(100)
        return Scan(
            path,
            header.point_count,
            partial(_chunks, path),
            centre_of(np.asarray(first.x), np.asarray(first.y)),
            crs,
            problem,
            xy_unit=None if crs else METRES_IN_UNIT.get(keys.get(LINEAR_UNIT_KEY, 0)),
            z_unit=z_unit,
            flown=_flown(header, first),
            claimed=(*header.mins[:2].tolist(), *header.maxs[:2].tolist()),
        )


def _chunks(path: Path) -> Iterator[Chunk]:
    with (
        reading(path, "LAS or LAZ", REMEDY),
        laspy.open(path, decompression_selection=NEEDED) as reader,
    ):
        allow_early_laz(reader.header)
        for points in reader.chunk_iterator(CHUNK_POINTS):
            yield chunk_of(points)


def chunk_of(points: laspy.ScaleAwarePointRecord) -> Chunk:
    x, y, z = (points.array[axis] * scale for axis, scale in zip("XYZ", points.scales, strict=True))
    for values, offset in zip((x, y, z), points.offsets, strict=True):
        values += offset  # in place: new memory costs more than the sum
    # The return number and the number of returns share a byte.
    returns, bits = points.array["bit_fields"].copy(), 4 if points.point_format.id >= 6 else 3
    mask = (1 << bits) - 1
    return Chunk(
        x,
        y,
        z,
        np.ascontiguousarray(points.classification),
        (returns & mask) >= (returns >> bits & mask),
        np.asarray(points.withheld).astype(bool),
    )


def allow_early_laz(header: laspy.LasHeader) -> None:
    """LASzip 1 wrote all points as one chunk of size 0, which lazrs takes for an error."""
    for record in header.vlrs.get("LasZipVlr"):
        data = record.record_data
        if data[:2] == POINTWISE:
            record.record_data = data[:12] + (2**32 - 2).to_bytes(4, "little") + data[16:]


def _crs(header: laspy.LasHeader, keys: dict[int, int]) -> tuple[CRS | None, str | None]:
    try:
        crs = header.parse_crs()
    except CRSError:
        return None, "names a coordinate system that cannot be read"
    if keys.get(PROJECTED_CRS_KEY) == USER_DEFINED and not (crs and crs.is_projected):
        return None, "gives its coordinate system as GeoTIFF parameters, without an EPSG code"
    unit = METRES_IN_UNIT.get(keys.get(LINEAR_UNIT_KEY, 0))
    if crs and crs.is_projected and unit and abs(unit - horizontal_unit(crs)) > 0.01:
        return None, f"names {crs.name}, but says that its unit is {unit:.4g} m"
    return crs, None


def _unit_of_vertical_crs(code: int) -> float | None:
    try:
        return vertical_unit(CRS.from_epsg(code)) if code else None
    except CRSError:  # old files put datum codes here
        return None


def _flown(header: laspy.LasHeader, points: laspy.ScaleAwarePointRecord) -> date | None:
    absolute = header.global_encoding.gps_time_type == laspy.header.GpsTimeType.STANDARD
    if not (absolute and "gps_time" in header.point_format.dimension_names):
        return None
    seconds = float(np.median(points.gps_time))
    if 0 <= seconds <= WEEK or not abs(seconds) < 2e9:  # seconds of the week, wrongly marked
        return None
    return GPS_EPOCH + timedelta(seconds=seconds + 1e9)
