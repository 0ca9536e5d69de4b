"""A batch of buildings as CityJSON text. Arrow joins the numbers, which Python would do slowly."""

import json
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.export import city_shapes
from warehouse.export.city_shapes import MM, Shapes

SURFACES = {"G": "GroundSurface", "R": "RoofSurface", "W": "WallSurface"}


class CityObjects(NamedTuple):
    members: list[str]  # for each building, its entry in CityObjects and those of its parts
    vertices: list[str]  # without the outer brackets: for each building, or all in one
    lods: np.ndarray  # the finest of each building


def city_objects(
    batch: pa.RecordBatch, origin: np.ndarray, first_vertex: int | None
) -> tuple[CityObjects, int]:
    """And the number of vertices. With no `first_vertex`, each building numbers its own."""
    columns = {name: batch[name].to_numpy(zero_copy_only=False) for name in batch.schema.names}
    levels, lods = _levels(columns, origin)
    corners = np.concatenate([shapes.corners for shapes in levels])
    owner = np.concatenate([s.building[s.shape[s.face[s.ring]]] for s in levels])
    group = owner if first_vertex is None else np.zeros_like(owner)
    firsts, numbers = city_shapes.distinct(corners, group)
    numbers += -np.searchsorted(group[firsts], group) if first_vertex is None else first_vertex
    points = _lists(_text(corners[firsts].ravel()), np.arange(3 * len(firsts)) // 3)
    vertices = _joined(points, group[firsts], len(batch) if first_vertex is None else 1)

    geometries = defaultdict(list)
    ends = np.cumsum([len(shapes.corners) for shapes in levels])
    for lod, (shapes, indices) in enumerate(zip(levels, np.split(numbers, ends[:-1]), strict=True)):
        texts = _geometries(shapes, indices, lod)
        for building, text in zip(shapes.building.tolist(), texts, strict=True):
            geometries[building].append(text)
    each = enumerate(zip(columns["building_id"], columns["attributes"], lods == 1, strict=True))
    members = [_members(key, text, geometries[i], is_block) for i, (key, text, is_block) in each]
    return CityObjects(members, vertices.to_pylist(), lods), len(firsts)


def _levels(columns: dict[str, np.ndarray], origin: np.ndarray) -> tuple[list[Shapes], np.ndarray]:
    """The shapes of LoD 0, 1 and 2. A model keeps its footprint, which it may not match."""
    ground, height = (
        np.round(np.nan_to_num(columns[name]) * MM).astype(np.int64)
        for name in ("ground_z", "height")
    )
    models = city_shapes.models(columns["faces"], columns["surfaces"], origin)
    lods = (height > 0).astype(int)
    lods[models.building] = 2
    polygons, building = city_shapes.plans(columns["footprint"], origin)
    raised = lods[building] == 1
    footprints = city_shapes.footprints(polygons[~raised], building[~raised], ground)
    blocks = city_shapes.blocks(polygons[raised], building[raised], ground, ground + height)
    return [footprints, blocks, models], lods


def _geometries(shapes: Shapes, indices: np.ndarray, lod: int) -> list[str]:
    count = len(shapes.building)
    if not count:
        return []
    faces = _lists(_lists(_text(indices), shapes.ring), shapes.face)
    boundaries = _lists(faces, shapes.shape).to_pylist()
    solids = city_shapes.is_solid(shapes) if lod == 2 else np.full(count, lod == 1)
    letters = "".join(shapes.letters.tolist())
    starts = np.searchsorted(shapes.shape, np.arange(count + 1)).tolist()
    endings: dict[tuple[str, bool], str] = {}  # most shapes share theirs with others
    texts = []
    for i, is_solid in enumerate(solids.tolist()):
        key = letters[starts[i] : starts[i + 1]], is_solid
        if key not in endings:
            endings[key] = _semantics(*key)
        kind, rings = (
            ("Solid", f"[{boundaries[i]}]") if is_solid else ("MultiSurface", boundaries[i])
        )
        texts.append(f'{{"type":"{kind}","lod":"{lod}","boundaries":{rings}{endings[key]}}}')
    return texts


def _semantics(letters: str, is_solid: bool) -> str:
    used = {letter: i for i, letter in enumerate(sorted(SURFACES.keys() & set(letters)))}
    values = list(map(used.get, letters))
    semantics = {
        "surfaces": [{"type": SURFACES[letter]} for letter in used],
        "values": [values] if is_solid else values,
    }
    return f',"semantics":{json.dumps(semantics, separators=(",", ":"))}' if used else ""


def _members(building_id: str, attributes: str, geometries: list[str], is_block: bool) -> str:
    if "NaN" in attributes or "Infinity" in attributes:  # DuckDB writes them, and JSON has neither
        attributes = json.dumps(json.loads(attributes, parse_constant=lambda _: None))
    key = json.dumps(building_id)
    start = f'{key}:{{"type":"Building","attributes":{attributes}'
    if not is_block or len(geometries) < 2:
        return f'{start},"geometry":[{",".join(geometries)}]}}'
    # A Building cannot have a MultiSolid.
    names = [json.dumps(f"{building_id}-part-{n + 1}") for n in range(len(geometries))]
    parts = "".join(
        f',{name}:{{"type":"BuildingPart","parents":[{key}],"geometry":[{geometry}]}}'
        for name, geometry in zip(names, geometries, strict=True)
    )
    return f'{start},"children":[{",".join(names)}]}}{parts}'


def _text(numbers: np.ndarray) -> pa.Array:
    return pa.array(numbers).cast(pa.string())


def _joined(texts: pa.Array, group: np.ndarray, count: int) -> pa.Array:
    offsets = np.searchsorted(group, np.arange(count + 1))
    return pc.binary_join(pa.LargeListArray.from_arrays(offsets, texts), ",")


def _lists(texts: pa.Array, group: np.ndarray) -> pa.Array:
    """A JSON array of each group's texts."""
    return pc.binary_join_element_wise(
        "[", _joined(texts, group, group.max(initial=-1) + 1), "]", ""
    )
