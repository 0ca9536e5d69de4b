"""CityJSON 1.0 to 2.0, and CityJSONSeq."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, repeat
from pathlib import Path
from typing import IO, Any

import numpy as np
from pyproj import CRS
from pyproj.exceptions import CRSError

from warehouse.errors import CitytwinError, reading
from warehouse.readers.city_model import LETTERS, Building, Faces, Values, address_line
from warehouse.readers.city_rows import building_rows, require_buildings, skipped_notes
from warehouse.readers.rows import Rows

# How many lists lie around each type's faces.
DEPTHS = {"MultiSurface": 0, "CompositeSurface": 0, "Solid": 1}
DEPTHS |= {"MultiSolid": 2, "CompositeSolid": 2}
LARGEST_DOCUMENT_BYTES = 2**31  # it is parsed whole, into some ten times its size
LONGEST_LINE_BYTES = 2**27  # of a sequence, where a line is one building
REMEDY = "Download it again, or check it with cjval."


def read_cityjson(path: Path) -> Rows:
    skipped: Counter[str] = Counter()
    absent: list[str] = []
    with reading(path, "CityJSON", REMEDY), path.open("rb") as file:
        header = _header(path, file)
        if not isinstance(header, dict) or header.get("type") != "CityJSON":
            raise ValueError('it does not begin with an object of "type": "CityJSON"')
        name = (header.get("metadata") or {}).get("referenceSystem")
        try:
            crs, notes = CRS.from_user_input(name) if name else None, []
        except CRSError:
            crs, notes = None, [f"Its coordinate system, {name}, is not a known one."]
        rows = building_rows(_all_buildings(header, file, skipped, absent), crs, north_first=False)
    rows.notes = notes + skipped_notes(skipped)
    require_buildings(path, rows)
    if absent:
        rows.notes.append(
            f"Parts that a building names but the file lacks: {len(absent):,}, such as {absent[0]}."
        )
    return rows


def _header(path: Path, file: IO[bytes]) -> Any:
    """The first line of a sequence, or else the whole file."""
    with suppress(ValueError):
        return _parse(file.readline(LONGEST_LINE_BYTES))
    if path.stat().st_size > LARGEST_DOCUMENT_BYTES:
        raise CitytwinError(
            f"{path} is over {LARGEST_DOCUMENT_BYTES >> 30} GiB, and CityJSON is read whole. "
            "Split it, or convert it to CityJSONSeq (.city.jsonl), which may have any size."
        )
    file.seek(0)
    return _parse(file.read())


def _parse(text: bytes) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("its lists and objects are nested too deep") from None


def _all_buildings(
    header: Values, lines: IO[bytes], skipped: Counter[str], absent: list[str]
) -> Iterator[Building]:
    transform = header.get("transform") or {"scale": 1, "translate": 0}
    yield from _buildings(header, transform, skipped, absent)
    for number, line in enumerate(iter(lambda: lines.readline(LONGEST_LINE_BYTES), b""), 2):
        if len(line) == LONGEST_LINE_BYTES:
            raise ValueError(f"line {number} is over {LONGEST_LINE_BYTES >> 20} MiB long")
        if not line.strip():
            continue
        try:
            feature = _parse(line)
            if feature["type"] == "CityJSON":  # its vertices would land in the wrong place
                raise RuntimeError(f"line {number} begins a second file: load the two apart")
            yield from _buildings(feature, transform, skipped, absent)
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
            yield Building(None, problem=f"line {number} is no CityJSON feature ({error})")


def _buildings(
    model: Values, transform: Values, skipped: Counter[str], absent: list[str]
) -> Iterator[Building]:
    vertices = np.array(model.get("vertices") or np.empty((0, 3)), float)
    if vertices.shape[1:] != (3,):
        raise ValueError("its vertices are not x, y and z")
    scale, shift = (np.array(transform[name], float) for name in ("scale", "translate"))
    vertices = vertices * scale + shift
    objects = {key: o if isinstance(o, dict) else {} for key, o in model["CityObjects"].items()}
    children = defaultdict(list)  # some writers state the link in one direction only
    for key, each in objects.items():
        if isinstance(parents := each.get("parents"), list):
            for parent in parents:
                children[str(parent)].append(key)
    owners: dict[str, str] = {}  # the building of each part
    for key, each in objects.items():
        if each.get("type") != "Building":
            continue
        building, family = Building(key), [key]
        with building.checked():
            for member in family:  # grows, since parts have parts
                for child in chain(objects[member].get("children") or (), children[member]):
                    if child not in objects:
                        absent.append(child)
                    elif objects[child].get("type") != "BuildingPart":
                        continue
                    elif child not in owners:
                        owners[child] = key
                        family.append(child)
                    elif owners[child] != key:
                        raise ValueError(f"its part {child} belongs to {owners[child]} too")
                building.inherit(objects[member].get("attributes") or {})
                if address := objects[member].get("address"):
                    first = address[0] if isinstance(address, list) else address
                    building.inherit({"address": address_line(first)})
            building.parts = [_part(objects[member], vertices) for member in family]
        owners[key] = key
        yield building
    kinds = (str(o.get("type", "without a type")) for k, o in objects.items() if k not in owners)
    skipped.update(f"{k} without a building" if k == "BuildingPart" else k for k in kinds)


def _part(city_object: Values, vertices: np.ndarray) -> dict[int, Faces]:
    levels = defaultdict(list)
    for geometry in city_object.get("geometry") or ():
        if geometry["type"] in DEPTHS and geometry["boundaries"]:
            levels[float(geometry["lod"]), DEPTHS[geometry["type"]] > 0].append(geometry)
    part: dict[int, Faces] = {}
    # The finest of each LoD, a solid before loose faces, and LoD3 only for want of LoD2.
    for lod, is_solid in sorted(levels, key=lambda key: (int(key[0]), -key[0], not key[1])):
        level = min(int(lod), 2)
        if level not in part and (faces := _faces(levels[lod, is_solid], vertices)):
            part[level] = faces
    return part


def _faces(geometries: list[Values], vertices: np.ndarray) -> Faces | None:
    rings: list[list[int]] = []
    counts, letters = [], []
    for geometry in geometries:
        semantics = geometry.get("semantics") or {}
        kinds = [LETTERS.get(each.get("type"), "?") for each in semantics.get("surfaces") or ()]
        letter_of = dict(enumerate(kinds))
        pairs = _paired(geometry["boundaries"], semantics.get("values"), DEPTHS[geometry["type"]])
        for face, value in pairs:
            if face and len(face[0]) > 2:  # a shorter ring has no area
                kept = face if len(face) == 1 else [ring for ring in face if len(ring) > 2]
                rings += kept
                counts.append(len(kept))
                letters.append(letter_of.get(value, "?"))
    if not rings:
        return None
    indices = np.array(list(chain.from_iterable(rings)))
    is_whole = indices.dtype.kind == "i" and indices.ndim == 1
    if not is_whole or indices.min() < 0 or indices.max() >= len(vertices):
        raise ValueError("a face names a vertex that the file lacks")
    return Faces(vertices[indices], list(map(len, rings)), counts, "".join(letters))


def _paired(boundaries: list[Any], values: Any, depth: int) -> Iterator[tuple[Any, Any]]:
    """Each face with its semantic value. A null may stand for a whole shell's values."""
    pairs = zip(boundaries, chain(values or (), repeat(None)), strict=False)
    return chain.from_iterable(_paired(*pair, depth - 1) for pair in pairs) if depth else pairs
