"""GML polygons, as CityGML and BAG hold them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain
from xml.etree.ElementTree import Element

import numpy as np

from warehouse.readers.city_model import Faces
from warehouse.readers.xml_stream import local

HREF = "{http://www.w3.org/1999/xlink}href"
GML_IDS = ("{http://www.opengis.net/gml}id", "{http://www.opengis.net/gml/3.2}id")
POLYGONS = ("Polygon", "PolygonPatch", "Triangle", "Rectangle")
MOST_LINKS = 50  # to one shape: each copies it, and a real one has a few

Polygons = dict[Element, tuple[bool, int]]  # whether each is reversed, and numbers to a point


class Links:
    """The elements of one building that its links can lead to."""

    def __init__(self, elements: Iterable[Element] = ()) -> None:
        self._by_id = {key: each for each in elements if (key := each.get(GML_IDS[0]))}
        self._uses: Counter[str] = Counter()

    def follow(self, link: str) -> Element:
        key = link.removeprefix("#")
        if key not in self._by_id:
            raise ValueError(f"it links to {link}, which is not in this building")
        self._uses[key] += 1
        if self._uses[key] > MOST_LINKS:
            raise ValueError(f"it links to {link} over {MOST_LINKS} times")
        return self._by_id[key]


def find_polygons(start: Element, links: Links, dimension: int = 3) -> Polygons:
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
            waiting.append((links.follow(link), is_reversed, dimension))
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
