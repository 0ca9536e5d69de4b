"""The warehouse's one coordinate system, and the way into it from any other."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from duckdb import DuckDBPyConnection
from pyproj import CRS, Proj, Transformer
from pyproj.exceptions import CRSError, ProjError

from warehouse.errors import CitytwinError
from warehouse.schema import stored_crs

LOCAL = "local"
PLAIN_METRES = CRS.from_wkt(
    'ENGCRS["local",EDATUM["local"],CS[Cartesian,2],AXIS["x",east],AXIS["y",north],'
    'LENGTHUNIT["metre",1]]'
)
MOST_DISTORTION = 0.01  # national grids stay far below this
NEAR, FAR = 1, 20  # degrees from the area that a system is made for
FARTHEST = 1e8  # metres: no map coordinate is larger


@dataclass(frozen=True)
class Placement:
    """How one file's coordinates become the warehouse's."""

    source: CRS
    transformer: Transformer | None
    notes: list[str]

    def move(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.transformer.transform(x, y) if self.transformer else (x, y)


def parse_crs(text: str) -> CRS:
    try:
        return PLAIN_METRES if text.strip().lower() == LOCAL else CRS.from_user_input(text)
    except CRSError as error:
        raise CitytwinError(
            f"--crs {text} is not a known coordinate system. Give an EPSG code, such as "
            "--crs EPSG:28992, or --crs local for plain metres."
        ) from error


def horizontal_unit(crs: CRS) -> float:
    """Metres in one unit of x and y; 1 for degrees, whose heights are metres."""
    return 1.0 if crs.is_geographic else crs.axis_info[0].unit_conversion_factor


def vertical_unit(crs: CRS | None) -> float | None:
    """Metres in one unit of z, if the system says."""
    axes = crs.axis_info if crs else []
    return next((a.unit_conversion_factor for a in axes if a.direction == "up"), None)


def place(
    con: DuckDBPyConnection,
    path: Path,
    own: CRS | None,
    given: CRS | None,
    centre: tuple[float, float],
) -> Placement:
    """Settle the file's system. The first file also settles the warehouse's."""
    source, notes = _source_crs(path, own, given, centre)
    stored = stored_crs(con)
    if stored is None:
        target, why = _metric_crs(path, source, centre)
        stored = _as_text(target)
        con.execute("UPDATE warehouse_info SET crs = ?", [stored])
        notes += _doubts(source, centre)
        notes.append(f"The warehouse uses {_describe(target)}{why}.")
    target = parse_crs(stored)
    if source.equals(target, ignore_axis_order=True) or _as_text(source) == stored:
        return Placement(source, None, notes)
    if PLAIN_METRES in (source, target):
        raise CitytwinError(
            f"{path} is in {_describe(source)} and the warehouse in {_describe(target)}. Local "
            "coordinates cannot be placed on a map: give every file its true --crs, or use "
            "another warehouse."
        )
    transformer = Transformer.from_crs(source, target, always_xy=True)
    # UTM's southern zones are true to scale in the north too, so distortion alone does not tell.
    is_astray = (
        _degrees_outside(target, source, centre) > FAR >= _degrees_outside(source, source, centre)
    )
    if is_astray or not _distortion(target, *transformer.transform(*centre)) < 5 * MOST_DISTORTION:
        raise CitytwinError(
            f"{path}, read as {_describe(source)}, lies far outside the area of the warehouse's "
            f"{_describe(target)}. Check its coordinate system or, if the first file's was wrong, "
            "start a new warehouse."
        )
    return Placement(source, transformer, [*notes, f"Converted from {_describe(source)}."])


def _source_crs(
    path: Path, own: CRS | None, given: CRS | None, centre: tuple[float, float]
) -> tuple[CRS, list[str]]:
    own, given = (crs and _horizontal(crs) for crs in (own, given))
    # GeoJSON without a "crs" member claims degrees, whatever its numbers are.
    if own and (own.is_projected or own.is_geographic) and _fits(own, centre):
        overruled = given and _as_text(given) != _as_text(own)
        return own, [f"It names {_describe(own)} itself, so --crs is not used."] * bool(overruled)
    if given is None:
        problem = "has no coordinate system"
        if own:
            problem = f"claims {_describe(own)}, which does not put its coordinates on a map"
        raise CitytwinError(f"{path} {problem}. Name it with --crs, for example --crs EPSG:28992.")
    if not _fits(given, centre):
        raise CitytwinError(
            f"{path} lies around ({centre[0]:.3f}, {centre[1]:.3f}), which cannot be "
            f"{_describe(given)}. Name its true coordinate system with --crs."
        )
    return given, []


def _horizontal(crs: CRS) -> CRS:
    flat = crs.to_2d()
    return flat.source_crs if flat.is_bound and flat.source_crs else flat


def _fits(crs: CRS, centre: tuple[float, float]) -> bool:
    x, y = centre
    if crs.is_geographic:
        return abs(x) <= 360 and abs(y) <= 90
    return crs == PLAIN_METRES or (crs.is_projected and math.isfinite(_distortion(crs, x, y)))


def _metric_crs(path: Path, source: CRS, centre: tuple[float, float]) -> tuple[CRS, str]:
    """The source's own system if it measures true metres there, else the UTM zone."""
    if source == PLAIN_METRES:
        return source, ""
    if source.is_geographic or horizontal_unit(source) != 1:
        why = f"is in {source.name}, whose unit is the {source.axis_info[0].unit_name}"
    elif _distortion(source, *centre) > MOST_DISTORTION or "Pseudo" in source.name:
        why = f"is in {source.name}, which stretches lengths"
    else:
        return source, ""
    lon, lat = _on_earth(source, centre)
    zone = int((lon + 180) // 6) % 60 + 1
    return CRS.from_epsg((32600 if lat >= 0 else 32700) + zone), f", because {path.name} {why}"


def _on_earth(crs: CRS, centre: tuple[float, float]) -> tuple[float, float]:
    lon, lat = Transformer.from_crs(crs, 4326, always_xy=True).transform(*centre)
    return float(lon), float(lat)


def _degrees_outside(crs: CRS, source: CRS, centre: tuple[float, float]) -> float:
    """How far a place in `source` lies from the area that a system is made for."""
    if not (area := crs.area_of_use):
        return 0
    lon, lat = _on_earth(source, centre)
    half = ((area.east - area.west) % 360 or 360) / 2  # an area may span the date line
    off_middle = abs((lon - area.west - half + 180) % 360 - 180)
    return max(off_middle - half, area.south - lat, lat - area.north, 0)


def _doubts(source: CRS, centre: tuple[float, float]) -> list[str]:
    """The first file has no other to be checked against, so say where it lies if that is odd."""
    if not source.is_geographic and _degrees_outside(source, source, centre) <= NEAR:
        return []
    lon, lat = _on_earth(source, centre)
    where = f"It lies at {abs(lat):.2f}°{'NS'[lat < 0]} {abs(lon):.2f}°{'EW'[lon < 0]}"
    if source.is_geographic:
        return [f"{where}."]
    return [
        f"{where}, outside the area of {_describe(source)}. If that is wrong, check --crs and the "
        "order of x and y, and start a new warehouse."
    ]


def _distortion(crs: CRS, x: float, y: float) -> float:
    """By what share lengths are off at this place."""
    try:
        projection = Proj(crs)
        factors = projection.get_factors(*projection(x, y, inverse=True), errcheck=True)
    except ProjError:
        return math.inf
    return max(abs(factors.meridional_scale - 1), abs(factors.parallel_scale - 1))


def _as_text(crs: CRS) -> str:
    if crs == PLAIN_METRES:
        return LOCAL
    code = crs.to_epsg()
    return f"EPSG:{code}" if code else crs.to_wkt()


def _describe(crs: CRS) -> str:
    if crs == PLAIN_METRES:
        return "local metres"
    code = crs.to_epsg()
    return f"EPSG:{code} ({crs.name})" if code else crs.name
