"""From the buildings of a city model to rows."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import shapely
from pyproj import CRS

from warehouse.errors import CitytwinError
from warehouse.messages import listed
from warehouse.readers.city_attributes import record_of
from warehouse.readers.city_geometry import (
    as_polygons,
    footprint,
    is_north_first,
    repeats_its_parts,
)
from warehouse.readers.city_model import Building, Values
from warehouse.readers.rows import Rows, named_table

BATCH = 1000  # buildings whose faces are in memory at once
MOST_ATTRIBUTES = 2000  # names in a file: each is a column, with a cell for every building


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
            swap = is_north_first(crs, middle, north_first)
        polygons = as_polygons(all_faces, bool(swap))
        for building in batch:
            parts = [{lod: next(polygons) for lod in part} for part in building.parts]
            if repeats_its_parts(building, parts):
                building.parts[0], parts[0] = {}, {}
            if building.problem:
                problems[len(records)] = building.problem
            records.append(record_of(building, parts, is_japanese))
            wkb.append(shapely.to_wkb(footprint(building, parts), output_dimension=2))
            # A part that has only a block joins the others, or the volume would lack it.
            best = [(i, max(part)) for i, part in enumerate(parts) if max(part, default=0)]
            best *= any(lod == 2 for _, lod in best)
            faces = [parts[i][lod] for i, lod in best]
            solids.append(shapely.multipolygons(np.concatenate(faces)).wkb if best else None)
            surfaces.append("".join(building.parts[i][lod].letters for i, lod in best) or None)
    rows = Rows(table_of(records), np.arange(1, len(records) + 1), crs=crs, problems=problems)
    rows.wkb, rows.solids, rows.surfaces = (np.array(c, object) for c in (wkb, solids, surfaces))
    return rows


def require_buildings(path: Path, rows: Rows) -> None:
    if not len(rows.numbers):
        raise CitytwinError(" ".join([f"{path} holds no buildings.", *rows.notes, "Leave it out."]))


def table_of(records: Sequence[Values]) -> pa.Table:
    names = dict.fromkeys(chain.from_iterable(records))
    if len(names) > MOST_ATTRIBUTES:
        raise ValueError(f"it has over {MOST_ATTRIBUTES:,} different attributes")
    return named_table(names, (_column([r.get(name) for r in records]) for name in names))


def skipped_notes(skipped: Counter[str], what: str = "objects that are not buildings") -> list[str]:
    kinds = listed(f"{count:,} {kind}" for kind, count in skipped.most_common())
    return [f"Skipped {what}: {kinds}."] if kinds else []


def _column(values: list[Any]) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if kinds and (kinds <= {int, float} or kinds == {bool}):
        with suppress(OverflowError, pa.ArrowInvalid):  # too long to be held exactly
            return pa.array(values)
    as_json = json.JSONEncoder(ensure_ascii=False).encode
    return pa.array([v if v is None or isinstance(v, str) else as_json(v) for v in values], "utf8")
