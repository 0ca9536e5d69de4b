"""CityGML 1.0 and 2.0, a building at a time."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser
from xml.parsers import expat

import numpy as np
from pyproj import CRS
from pyproj.exceptions import CRSError

from warehouse.errors import CitytwinError, reading
from warehouse.readers.city_model import (
    LETTERS,
    Building,
    Faces,
    Values,
    address_line,
    building_rows,
    skipped_notes,
)
from warehouse.readers.rows import Rows

CHUNK_BYTES = 2**16
HREF = "{http://www.w3.org/1999/xlink}href"
GML_IDS = ("{http://www.opengis.net/gml}id", "{http://www.opengis.net/gml/3.2}id")
GEOMETRY = re.compile(r"lod([0-4])(Solid|MultiSurface|FootPrint|RoofEdge)")
POLYGONS = ("Polygon", "PolygonPatch", "Triangle", "Rectangle")
NO_ATTRIBUTE = re.compile(r"lod\d(?!HeightType).*|boundedBy|appearance|consistsOf.*|address")
FITTINGS = ("outerBuildingInstallation", "interiorBuildingInstallation", "interiorRoom")
FEET = ("ft", "foot", "feet", ":9002", ":9003")  # how a unit of measure can end
NUMBERS = {"measuredHeight", "storeysAboveGround", "storeysBelowGround", "yearOfConstruction"}
NUMBERS |= {"intAttribute", "doubleAttribute", "measureAttribute"}
# AdV's names for German systems, to which the zone is added. All are east first, and in metres.
ADV_CODES = {"ETRS89_UTM": 25800, "DE_DHDN_3GK": 31464}
REMEDY = "Download it again, or rewrite it as CityGML 2.0 with citygml-tools."

Polygons = dict[Element, tuple[bool, int]]  # whether each is reversed, and numbers to a point


def read_citygml(path: Path) -> Rows:
    skipped: Counter[str] = Counter()
    with reading(path, "CityGML", REMEDY), path.open("rb") as file:
        name = _srs_name(path)
        crs = _crs(name) if name else None
        north_first = not name.upper().startswith(("EPSG:", "URN:ADV:"))
        rows = building_rows(_buildings(members(file), skipped), crs, north_first)
    rows.notes = skipped_notes(skipped)
    if not len(rows.numbers):
        raise CitytwinError(" ".join([f"{path} holds no buildings.", *rows.notes, "Leave it out."]))
    if name and not crs:
        rows.notes.append(f"Its coordinate system, {name}, is not a known one.")
    return rows


def members(file: IO[bytes], within: str | None = None) -> Iterator[Element]:
    """The root's children, and those of its child `within`, each forgotten once it is read."""
    builder = TreeBuilder()
    # With an element of our own on top, the growing tree is in reach without an event a tag.
    top = builder.start("top", {})
    parser = XMLParser(target=builder)
    for chunk in _chunks(file):
        parser.feed(chunk)
        if len(top):
            yield from _take(top[0], within, is_closed=False)
    parser.close()
    yield from _take(top[0], within, is_closed=True)


@lru_cache(maxsize=4096)
def local(tag: str) -> str:
    return tag.rpartition("}")[2]


def as_number(text: str) -> Any:
    """Text that is no number stays as it is, for loading to report."""
    with suppress(ValueError):
        return int(text) if text.lstrip("-").isdigit() else float(text)
    return text


def find_polygons(start: Element, by_id: Mapping[str, Element], dimension: int = 3) -> Polygons:
    found, seen = {}, set()
    waiting = [(start, False, dimension)]
    while waiting:
        element, is_reversed, dimension = waiting.pop()
        if element in seen:  # links may run in a circle
            continue
        seen.add(element)
        dimension = int(element.get("srsDimension", dimension))
        if local(element.tag) in POLYGONS:
            found[element] = is_reversed, dimension
        elif (link := element.get(HREF)) and not len(element):
            if link.removeprefix("#") not in by_id:
                raise ValueError(f"it links to {link}, which is not in this building")
            waiting.append((by_id[link.removeprefix("#")], is_reversed, dimension))
        else:
            is_reversed ^= element.get("orientation") == "-"
            waiting += [(child, is_reversed, dimension) for child in reversed(element)]
    return found


def faces_of(polygons: Polygons, letters: Mapping[Element, str]) -> Faces | None:
    words: list[str] = []
    sizes, counts, kinds = [], [], []
    for polygon, (is_reversed, dimension) in polygons.items():
        borders = (each for each in polygon if local(each.tag) in ("exterior", "interior"))
        rings = [_ring(border, dimension, is_reversed) for border in borders]
        if rings and len(rings[0]) >= 9:  # under three points, a ring has no area
            rings = [ring for ring in rings if len(ring) >= 9]
            for ring in rings:
                words += ring
                sizes.append(len(ring) // 3)
            counts.append(len(rings))
            kinds.append(letters.get(polygon, "?"))
    xyz = np.array(words, float).reshape(-1, 3)
    return Faces(xyz, sizes, counts, "".join(kinds)) if words else None


def _ring(border: Element, dimension: int, is_reversed: bool) -> list[str]:
    words: list[str] = []
    for each in border.iter():
        if each.text and local(each.tag) in ("posList", "pos", "coordinates"):
            words += each.text.replace(",", " ").split()
            dimension = int(each.get("srsDimension", dimension))
    if dimension not in (2, 3) or len(words) % dimension:
        raise ValueError(f"a ring has {len(words)} numbers, at {dimension} to a point")
    if dimension == 3 and not is_reversed:
        return words
    points = [[*words[i : i + dimension], "0"][:3] for i in range(0, len(words), dimension)]
    return list(chain.from_iterable(points[::-1] if is_reversed else points))


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    """The file's bytes, unless it declares entities, which it can only do before its root."""

    def refuse(*_: object) -> None:
        raise ValueError("it declares XML entities, which are never expanded")

    tags: list[str] = []
    prolog = expat.ParserCreate()
    prolog.EntityDeclHandler = refuse
    prolog.StartElementHandler = lambda tag, _: tags.append(tag)
    while chunk := file.read(CHUNK_BYTES):
        if not tags:
            prolog.Parse(chunk)
        yield chunk


def _take(parent: Element, within: str | None, is_closed: bool) -> Iterator[Element]:
    whole = len(parent) if is_closed else max(len(parent) - 1, 0)  # the last may yet grow
    for position, child in enumerate(parent):
        if local(child.tag) == within:
            yield from _take(child, None, position < whole)
        elif position < whole:
            yield child
    del parent[:whole]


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
    by_id = {key: each for each in element.iter() if (key := each.get(GML_IDS[0]))}
    with building.checked():
        family = [element]
        for part in family:  # grows, since parts have parts
            family += [each for c in part if local(c.tag) == "consistsOfBuildingPart" for each in c]
            skipped.update(local(each.tag) for c in part if local(c.tag) in FITTINGS for each in c)
            building.inherit(_attributes(part))
        building.parts = [_part(part, by_id) for part in family]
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


def _part(part: Element, by_id: Mapping[str, Element]) -> dict[int, Faces]:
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
            polygons = find_polygons(element, by_id)
            # A solid repeats the faces of the surfaces, mostly by link.
            (whole if kind in ("Solid", "FootPrint") else loose).update(polygons)
            if kind in LETTERS:
                letters |= dict.fromkeys(polygons, LETTERS[kind])
        is_copied = len(loose) >= len(whole) and letters and letters.keys().isdisjoint(whole)
        if faces := faces_of(loose if is_copied else whole or loose, letters):
            levels[min(lod, 2)] = faces
    return levels
