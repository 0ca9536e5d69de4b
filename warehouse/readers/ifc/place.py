"""Where a model stands on the map."""

import math
import re

import shapely
from ifcopenshell.util.element import get_pset
from ifcopenshell.util.unit import get_unit_scale
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError
from shapely.affinity import affine_transform

from warehouse.readers.ifc.file import Entity, optional
from warehouse.readers.ifc.rooms import Row

DEFAULT_PLACES = (  # of authoring tools' templates and city lists
    (42.3586, -71.0580),  # Boston
    (42.2130, -71.0330),  # Boston, in older templates
    (42.4149, -71.2581),  # Waltham
    (41.8744, -87.6394),  # Chicago
    (48.1376, 11.5799),  # Munich
    (51.5002, -0.1262),  # London
    (47.5594, 19.0547),  # Budapest
    (40.0183, -105.2422),  # Boulder
)
NEAR_DEFAULT = 0.005  # degrees
HALF_WALL = 0.4  # m; the outline closes over the walls between rooms


def read_site(model: Entity) -> Row:
    for site in model.by_type("IfcSite"):
        if site.RefLatitude and site.RefLongitude:
            place = _degrees(site.RefLatitude), _degrees(site.RefLongitude)
            is_round = not any((*site.RefLatitude[2:], *site.RefLongitude[2:]))  # whole minutes
            is_default = any(math.dist(place, each) < NEAR_DEFAULT for each in DEFAULT_PLACES)
            is_on_earth = 0 < abs(place[0]) < 85 and 0 < abs(place[1]) <= 180
            trusted = is_on_earth and not is_round and not is_default
            return {"latitude": place[0], "longitude": place[1], "site_is_trusted": trusted}
    return {"site_is_trusted": False}


def read_map_place(model: Entity, metres: float, plans: list[shapely.Geometry]) -> Row:
    """The CRS and the rooms' outline in it, if the conversion puts them where the CRS is used."""
    conversion, name, unit = _conversion(model)
    if not conversion or not name or not plans:
        return {}
    # As typed into a dialog: "EPSG 28992", "EPSG:28992,EPSG:5709", "RD New (EPSG:28992)".
    code = re.search(r"EPSG[\s:_-]*(\d{4,5})", str(name), re.IGNORECASE)
    try:
        crs = CRS(int(code[1]) if code else name).to_2d()
    except CRSError:
        return {}
    if not crs.is_projected:
        return {}
    grown = shapely.union_all(shapely.buffer(plans, HALF_WALL, join_style="mitre"))
    outline = grown.buffer(-HALF_WALL, join_style="mitre")
    crs_unit = crs.axis_info[0].unit_conversion_factor
    turn = math.atan2(conversion.get("XAxisOrdinate") or 0, conversion.get("XAxisAbscissa") or 0)
    # Scale is left out: tools disagree on whether it holds the units, and otherwise it is near 1.
    cos, sin = math.cos(turn) / crs_unit, math.sin(turn) / crs_unit
    # They also disagree on the unit of the offsets.
    for offset_unit in (unit or crs_unit, crs_unit, metres):
        x, y = (
            (conversion.get(n) or 0) * offset_unit / crs_unit for n in ("Eastings", "Northings")
        )
        placed = affine_transform(outline, (cos, -sin, sin, cos, x, y))
        if _is_plausible(placed.centroid, crs):
            return {"crs": crs.to_string(), "outline": placed}
    return {}


def _degrees(parts: tuple[int, ...]) -> float:
    # Some tools sign every part, and some only the first.
    size = sum(abs(part) / by for part, by in zip(parts, (1, 60, 3600, 3.6e9), strict=False))
    return -size if min(parts) < 0 else size


def _conversion(model: Entity) -> tuple[Row | None, str | None, float | None]:
    """The conversion's values, the CRS's name, and the metres in the map's unit."""
    for conversion in model.by_type("IfcMapConversion") if model.schema != "IFC2X3" else ():
        unit = optional(conversion.TargetCRS, "MapUnit")
        return conversion.get_info(), conversion.TargetCRS.Name, unit and get_unit_scale(unit)
    for owner in (*model.by_type("IfcProject"), *model.by_type("IfcSite")):
        for prefix in ("ePSet", "ePset", "EPset"):
            if values := get_pset(owner, f"{prefix}_MapConversion"):
                return values, get_pset(owner, f"{prefix}_ProjectedCRS", "Name"), None
    return None, None, None


def _is_plausible(centre: shapely.Point, crs: CRS) -> bool:
    if math.hypot(centre.x, centre.y) < 1000:  # the conversion was left at zero
        return False
    if not (area := crs.area_of_use):
        return True
    to_degrees = Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)
    longitude, latitude = to_degrees.transform(centre.x, centre.y)
    margin = 3  # degrees: countries stretch a UTM zone over their whole width
    is_across = (longitude - area.west + margin) % 360 <= (area.east - area.west) % 360 + 2 * margin
    return bool(is_across and area.south - 0.5 <= latitude <= area.north + 0.5)
