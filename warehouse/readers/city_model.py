"""What CityJSON, CityGML and BAG share: from buildings made of faces to rows."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import shapely
from pyproj import CRS, Transformer

from warehouse.messages import listed
from warehouse.readers.rows import Rows, name_key, named_table

BATCH = 1000  # buildings whose faces are in memory at once
LETTERS = {"RoofSurface": "R", "WallSurface": "W", "GroundSurface": "G"}
HEIGHTS = {"height": "70p", "height_min": "min", "height_p50": "50p", "height_max": "max"}
# 3DBAG's words, and the codes of SIG3D and ALKIS. Their mixed and other roofs stay unknown.
SLANTED = ["slanted", "gabled", "hipped", 2100, 2200, *range(1010, 1130, 10)]
ROOF_SHAPES = {str(kind): "slanted" for kind in (*SLANTED, *range(3100, 4100, 100))}
ROOF_SHAPES |= dict.fromkeys(("horizontal", "single horizontal", "flat", "1000"), "flat")
ROOF_SHAPES["multiple horizontal"] = "stepped"
PLACEHOLDER_HEIGHT = 3  # of PLATEAU's solid for a building that was not measured

Values = dict[str, Any]


class Faces(NamedTuple):
    xyz: np.ndarray
    ring_sizes: list[int]
    ring_counts: list[int]  # for each face; its first ring is the outer one
    letters: str


@dataclass
class Building:
    id: str | None
    attributes: Values = field(default_factory=dict)
    # For the building itself and then each part, its faces at LoD 0, 1 and 2 (or higher).
    parts: list[dict[int, Faces]] = field(default_factory=list)
    problem: str | None = None

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Keep what is wrong with one building from failing its file."""
        try:
            yield
            if not all(np.isfinite(f.xyz).all() for part in self.parts for f in part.values()):
                raise ValueError("coordinates that are not numbers")
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
            self.parts, self.problem = [], f"cannot be read ({error})"

    def inherit(self, attributes: Values) -> None:
        """Add the attributes of a part. A building is as tall as its tallest part."""
        for name, value in attributes.items():
            own = self.attributes.get(name)
            is_tall = name in ("storeysAboveGround", "measuredHeight")
            if name == "roofType" and own not in (None, value):
                self.attributes[name] = f"{own},{value}"  # which is no one shape
            elif own is None or (is_tall and (_number(value) or 0) > (_number(own) or 0)):
                self.attributes[name] = value


def building_rows(buildings: Iterable[Building], crs: CRS | None, north_first: bool) -> Rows:
    """`north_first` is whether the format follows the system's axes where those begin north."""
    records: list[Values] = []
    problems = {}
    wkb: list[bytes | None] = []
    solids: list[bytes | None] = []
    surfaces: list[str | None] = []
    swap = None
    is_japanese = bool(crs and crs.name.startswith("JGD"))
    remaining = iter(buildings)
    while batch := list(islice(remaining, BATCH)):
        all_faces = [faces for b in batch for part in b.parts for faces in part.values()]
        if swap is None and all_faces:
            middle = np.median([faces.xyz[0, :2] for faces in all_faces], axis=0)
            swap = _is_north_first(crs, middle, north_first)
        polygons = _polygons(all_faces, bool(swap))
        for building in batch:
            parts = [{lod: next(polygons) for lod in part} for part in building.parts]
            if _repeats_its_parts(building, parts):
                building.parts[0], parts[0] = {}, {}
            if building.problem:
                problems[len(records)] = building.problem
            records.append(_record(building, parts, is_japanese))
            wkb.append(shapely.to_wkb(_footprint(building, parts), output_dimension=2))
            # A part that has only a block joins the others, or the volume would lack it.
            best = [(i, max(part)) for i, part in enumerate(parts) if max(part, default=0)]
            best *= any(lod == 2 for _, lod in best)
            faces = [parts[i][lod] for i, lod in best]
            solids.append(shapely.multipolygons(np.concatenate(faces)).wkb if best else None)
            surfaces.append("".join(building.parts[i][lod].letters for i, lod in best) or None)
    rows = Rows(table_of(records), np.arange(1, len(records) + 1), crs=crs, problems=problems)
    rows.wkb, rows.solids, rows.surfaces = (np.array(c, object) for c in (wkb, solids, surfaces))
    return rows


def table_of(records: Sequence[Values]) -> pa.Table:
    names = dict.fromkeys(chain.from_iterable(records))
    return named_table(names, (_column([r.get(name) for r in records]) for name in names))


def address_line(fields: Mapping[str, Any]) -> str | None:
    """'Street 1, 1234 Town' from xAL's names, else every field as it comes."""
    texts = {name.lower(): str(v) for name, v in fields.items() if isinstance(v, str | int)}
    street = [texts.get(name) for name in ("thoroughfarename", "thoroughfarenumber")]
    town = [texts.get(n) for n in ("postalcode", "postalcodenumber", "postcode", "localityname")]
    lines = [" ".join(filter(None, line)) for line in (street, town)]
    return ", ".join(filter(None, lines if street[0] else texts.values())) or None


def skipped_notes(skipped: Counter[str], what: str = "objects that are not buildings") -> list[str]:
    kinds = listed(f"{count:,} {kind}" for kind, count in skipped.most_common())
    return [f"Skipped {what}: {kinds}."] if kinds else []


def _is_north_first(crs: CRS | None, point: np.ndarray, usual: bool) -> bool:
    """Writers often ignore a system's axis order, so see which order lies in its territory."""
    if crs is None or not crs.axis_info or crs.axis_info[0].direction != "north":
        return False
    flat = crs.sub_crs_list[0] if crs.is_compound else crs
    if not (area := flat.area_of_use):
        return usual
    to_degrees = Transformer.from_crs(flat, flat.geodetic_crs, always_xy=True)
    x, y = to_degrees.transform(point.copy(), point[::-1].copy())
    fits = (area.west - 1 < x) & (x < area.east + 1) & (area.south - 1 < y) & (y < area.north + 1)
    return usual if fits[0] == fits[1] else bool(fits[1])


def _polygons(all_faces: list[Faces], swap: bool) -> Iterator[np.ndarray]:
    """An array of polygons for each entry, all made in one call."""
    xyz = np.concatenate([faces.xyz for faces in all_faces])
    sizes = np.fromiter(chain.from_iterable(faces.ring_sizes for faces in all_faces), int)
    counts = np.fromiter(chain.from_iterable(faces.ring_counts for faces in all_faces), int)
    xyz = xyz[:, [1, 0, 2]] if swap else xyz
    rings = shapely.linearrings(xyz, indices=np.repeat(np.arange(len(sizes)), sizes))
    polygons = shapely.polygons(rings, indices=np.repeat(np.arange(len(counts)), counts))
    yield from np.split(polygons, np.cumsum([len(faces.letters) for faces in all_faces]))


def _footprint(building: Building, parts: list[dict[int, np.ndarray]]) -> shapely.Geometry | None:
    pieces = []
    for faces, part in zip(building.parts, parts, strict=True):
        if 0 in part:
            pieces.append(part[0])
        elif part and 0 not in parts[0]:
            lod = max(part)
            ground = [i for i, letter in enumerate(faces[lod].letters) if letter == "G"]
            pieces.append(part[lod][ground or _is_not_wall(part[lod])])
    flat = np.concatenate(pieces) if pieces else np.empty(0, object)
    if len(flat) < 2:
        return flat[0] if len(flat) else None
    flat = shapely.force_2d(flat)
    return shapely.union_all(shapely.make_valid(flat, method="structure", keep_collapsed=False))


def _repeats_its_parts(building: Building, parts: list[dict[int, np.ndarray]]) -> bool:
    """Whether the building's own solid is just its parts again, and not a further part."""
    if len(parts) < 2 or not max(parts[0], default=0) or not any(parts[1:]):
        return False
    own, rest = (
        _footprint(Building(None, parts=building.parts[some]), parts[some])
        for some in (slice(1), slice(1, None))
    )
    top, *tops = (max(f.xyz[:, 2].max() for f in part.values()) for part in building.parts if part)
    covered = own and rest and shapely.difference(own, rest).area < 0.05 * own.area
    return bool(covered and abs(top - max(tops)) < 0.5)


def _is_not_wall(polygons: np.ndarray) -> np.ndarray:
    # As a ratio, since the unit may be a degree.
    return np.asarray(shapely.area(polygons) > 1e-4 * shapely.length(polygons) ** 2)


def _record(building: Building, parts: list[dict[int, np.ndarray]], is_japanese: bool) -> Values:
    """The standard columns, then the attributes. An attribute of the same name fills gaps."""
    own = building.attributes

    def first(*names: str) -> Any:
        return next((own[name] for name in names if own.get(name) not in (None, "", [])), None)

    use = first("gebruiksdoel", "function", "usage")
    ground = _number(first("b3_h_maaiveld", "h_maaiveld"))
    roof_type = str(first("b3_dak_type", "dak_type", "roofType")).lower()
    stated = {
        "ground_z": ground,
        "roof_shape": ROOF_SHAPES.get(roof_type),
        "year": first("oorspronkelijkbouwjaar", "oorspronkelijkBouwjaar", "yearOfConstruction"),
        "floors": own.get("storeysAboveGround"),
        "use": ",".join(map(str, use)) if isinstance(use, list) else use,
    }
    for name, suffix in HEIGHTS.items():
        roof = _number(first(f"b3_h_dak_{suffix}", f"h_dak_{suffix}"))
        stated[name] = None if roof is None or ground is None else round(roof - ground, 3)
    if (top := _number(own.get("measuredHeight")) or 0) > 0 and stated["height_max"] is None:
        stated["height_max"] = top
    measured = _measure(building, parts) if stated["height"] is None else {}
    is_plateau = is_japanese or "lod1HeightType" in own or own.get("measuredHeight") == -9999
    if is_plateau and top <= 0 and abs(measured.get("height", 0) - PLACEHOLDER_HEIGHT) < 0.005:
        measured = {"ground_z": measured["ground_z"]}
    record: Values = {"id": building.id} | measured
    for name, value in own.items():
        key = name_key(name)
        if key == "id":  # unlike the object's own id, it need not be unique
            record["id_attribute"] = value
        elif key in measured:  # it may be an altitude, or in feet
            record[f"{key}_attribute"] = value
        elif key not in stated and key != "address":
            record[name] = value
        elif value is not None:
            record[key] = value
    return record | {name: value for name, value in stated.items() if value is not None}


def _measure(building: Building, parts: list[dict[int, np.ndarray]]) -> Values:
    """The ground's altitude, and the heights of LoD1 roofs, weighted by their area."""
    lows = [faces.xyz[:, 2].min() for part in building.parts for lod, faces in part.items() if lod]
    if not lows or min(lows) <= -9999:
        return {}
    roofs: dict[float, float] = defaultdict(float)
    ground = np.inf
    for faces, part in zip(building.parts, parts, strict=True):
        if 1 in part:
            z = faces[1].xyz[:, 2]
            ground = min(ground, low := z.min())
            starts = np.cumsum([0, *faces[1].ring_sizes])[np.cumsum([0, *faces[1].ring_counts])]
            levels = np.minimum.reduceat(z, starts[:-1])
            is_roof = (levels > low + 0.01) & _is_not_wall(part[1])
            for level, area in zip(levels[is_roof], shapely.area(part[1][is_roof]), strict=True):
                roofs[level] += area
    if not roofs or any(2 in part and 1 not in part for part in parts):  # left to LoD2
        return {"ground_z": float(min(lows))}
    levels = np.array(sorted(roofs))
    areas = np.cumsum([roofs[level] for level in levels])
    picked = levels[np.searchsorted(areas / areas[-1], [0.7, 0, 0.5, 1])] - ground
    return {"ground_z": float(ground), **dict(zip(HEIGHTS, picked.round(3).tolist(), strict=True))}


def _number(value: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        return float(value) if value is not None and abs(float(value)) < 9999 else None
    return None


def _column(values: list[Any]) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if kinds and (kinds <= {int, float} or kinds == {bool}):
        with suppress(OverflowError, pa.ArrowInvalid):  # too long to be held exactly
            return pa.array(values)
    as_json = json.JSONEncoder(ensure_ascii=False).encode
    return pa.array([v if v is None or isinstance(v, str) else as_json(v) for v in values], "utf8")
