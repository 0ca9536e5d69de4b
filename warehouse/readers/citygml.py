"""CityGML 1.0 and 2.0, a building at a time."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from pyproj import CRS
from pyproj.exceptions import CRSError

from warehouse.errors import reading
from warehouse.readers.city_model import LETTERS, Building, Faces, Values, address_line
from warehouse.readers.city_rows import building_rows, require_buildings, skipped_notes
from warehouse.readers.gml import GML_IDS, Links, Polygons, faces_of, find_polygons
from warehouse.readers.rows import Rows
from warehouse.readers.xml_stream import as_number, local, members

GEOMETRY = re.compile(r"lod([0-4])(Solid|MultiSurface|FootPrint|RoofEdge)")
NO_ATTRIBUTE = re.compile(r"lod\d(?!HeightType).*|boundedBy|appearance|consistsOf.*|address")
FITTINGS = ("outerBuildingInstallation", "interiorBuildingInstallation", "interiorRoom")
FEET = ("ft", "foot", "feet", ":9002", ":9003")  # how a unit of measure can end
NUMBERS = {"measuredHeight", "storeysAboveGround", "storeysBelowGround", "yearOfConstruction"}
NUMBERS |= {"intAttribute", "doubleAttribute", "measureAttribute"}
# AdV's names for German systems, to which the zone is added. All are east first, and in metres.
ADV_CODES = {"ETRS89_UTM": 25800, "DE_DHDN_3GK": 31464}
REMEDY = "Download it again, or rewrite it as CityGML 2.0 with citygml-tools."


def read_citygml(path: Path) -> Rows:
    skipped: Counter[str] = Counter()
    with reading(path, "CityGML", REMEDY), path.open("rb") as file:
        name = _srs_name(path)
        crs = _crs(name) if name else None
        north_first = not name.upper().startswith(("EPSG:", "URN:ADV:"))
        rows = building_rows(_buildings(members(file), skipped), crs, north_first)
    rows.notes = skipped_notes(skipped)
    require_buildings(path, rows)
    if name and not crs:
        rows.notes.append(f"Its coordinate system, {name}, is not a known one.")
    return rows


def _srs_name(path: Path) -> str:
    """The first that is stated: mostly on the opening envelope, else on some geometry."""
    with path.open("rb") as file:
        names = (each.get("srsName") for member in members(file) for each in member.iter())
        return next(filter(None, names), "")


def _crs(name: str) -> CRS | None:
    if german := re.match(r"urn:adv:crs:(ETRS89_UTM|DE_DHDN_3GK)(\d+)", name):
        name = f"EPSG:{ADV_CODES[german[1]] + int(german[2])}"
    elif "EPSG" in name.upper():  # often with a version of the register, and then a vertical system
        name = "EPSG:" + "+".join(re.findall(r"[:/#+](\d{4,5})(?![\d.])", name))
    try:
        return CRS.from_user_input(name)
    except CRSError:
        return None


def _buildings(elements: Iterable[Element], skipped: Counter[str]) -> Iterator[Building]:
    for member in elements:
        if local(member.tag) not in ("cityObjectMember", "featureMember", "featureMembers"):
            continue
        if not len(member):
            skipped["link to an object elsewhere"] += 1
        waiting = list(member)
        for element in waiting:  # grows, since groups can hold their members
            if local(element.tag) != "Building":
                skipped[local(element.tag)] += 1
                waiting += element.iterfind("{*}groupMember/*")
            elif "/building/3." in element.tag:
                raise ValueError("it is CityGML 3")
            else:
                yield _building(element, skipped)


def _building(element: Element, skipped: Counter[str]) -> Building:
    building = Building(element.get(GML_IDS[0]) or element.get(GML_IDS[1]))
    links = Links(element.iter())
    with building.checked():
        family = [element]
        for part in family:  # grows, since parts have parts
            family += [each for c in part if local(c.tag) == "consistsOfBuildingPart" for each in c]
            skipped.update(local(each.tag) for c in part if local(c.tag) in FITTINGS for each in c)
            building.inherit(_attributes(part))
        building.parts = [_part(part, links) for part in family]
    return building


def _attributes(part: Element) -> Values:
    found: dict[str, list[Any]] = defaultdict(list)
    waiting = list(part)
    for element in waiting:  # grows, since extensions nest their attributes
        tag = local(element.tag)
        name = element.get("name")
        if tag == "address":
            fields = {local(each.tag): (each.text or "").strip() for each in element.iter()}
            found[tag] = found[tag] or [address_line(fields | {"pos": None})]
        elif tag in FITTINGS or NO_ATTRIBUTE.fullmatch(tag):
            continue
        elif len(element) and not (name and local(element[0].tag) == "value"):
            waiting += element
        elif text := ((element[0] if len(element) else element).text or "").strip():
            value = as_number(text) if tag in NUMBERS else text
            if isinstance(value, int | float) and element.get("uom", "").lower().endswith(FEET):
                value = round(value * 0.3048, 3)
            found[name or tag].append(value)
    return {name: v[0] if len(v) == 1 else ",".join(map(str, v)) for name, v in found.items()}


def _part(part: Element, links: Links) -> dict[int, Faces]:
    sources: dict[int, list[tuple[str, Element]]] = defaultdict(list)
    for child in part:
        if match := GEOMETRY.fullmatch(local(child.tag)):
            sources[int(match[1])].append((match[2], child))
        elif local(child.tag) == "boundedBy":
            for surface in child:
                for each in surface.iter():  # doors and windows too
                    if match := GEOMETRY.fullmatch(local(each.tag)):
                        sources[int(match[1])].append((local(surface.tag), each))
    levels: dict[int, Faces] = {}
    for lod in sorted(sources):
        if min(lod, 2) in levels:  # LoD3 only for want of LoD2
            break
        whole: Polygons = {}
        loose: Polygons = {}
        letters: dict[Element, str] = {}
        for kind, element in sources[lod]:
            polygons = find_polygons(element, links)
            # A solid repeats the faces of the surfaces, mostly by link.
            (whole if kind in ("Solid", "FootPrint") else loose).update(polygons)
            if kind in LETTERS:
                letters |= dict.fromkeys(polygons, LETTERS[kind])
        is_copied = len(loose) >= len(whole) and letters and letters.keys().isdisjoint(whole)
        if faces := faces_of(loose if is_copied else whole or loose, letters):
            levels[min(lod, 2)] = faces
    return levels
