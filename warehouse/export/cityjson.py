"""CityJSON 2.0 and CityJSONSeq: the buildings that a query selects, a batch at a time."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from warehouse.errors import CitytwinError
from warehouse.export import Written
from warehouse.export.city_objects import city_objects
from warehouse.export.city_shapes import MM
from warehouse.export.columns import is_geometry
from warehouse.messages import counted
from warehouse.sql import identifier, literal, scalar, sql_file

BATCH = 2000  # buildings
NOTES = {
    "lod2": "With an LoD2 model: {}.",
    "lod1": "As LoD1 blocks: {}.",
    "lod0": "As flat footprints (LoD0), for want of a height: {}.",
    "no ground": "At altitude 0, for want of a ground level: {}.",
}


def write_cityjson(con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path) -> Written:
    header, origin = _header(con)
    tally: Counter[str] = Counter()
    with (
        path.open("w", encoding="utf-8") as file,
        TemporaryFile("w+", encoding="utf-8", dir=path.parent) as vertices,
    ):
        file.write(json.dumps(header).removesuffix("}") + ',"CityObjects":{')
        comma, vertex_count = "", 0
        for batch in _batches(con, rows, path, tally):
            objects, count = city_objects(batch, origin, vertex_count)
            file.write(comma + ",".join(objects.members))
            vertices.write("," * bool(vertex_count and count) + objects.vertices[0])
            comma, vertex_count = ",", vertex_count + count
            _count(tally, batch, objects.lods)
        file.write('},"vertices":[')
        vertices.seek(0)
        shutil.copyfileobj(vertices, file)
        file.write("]}\n")
    return _written(tally, header)


def write_sequence(con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path) -> Written:
    header, origin = _header(con)
    tally: Counter[str] = Counter()
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(json.dumps(header | {"CityObjects": {}, "vertices": []}) + "\n")
        for batch in _batches(con, rows, path, tally):
            objects, _ = city_objects(batch, origin, None)
            features = (batch["building_id"].to_pylist(), objects.members, objects.vertices)
            file.writelines(
                f'{{"type":"CityJSONFeature","id":{json.dumps(key)},'
                f'"CityObjects":{{{members}}},"vertices":[{vertices}]}}\n'
                for key, members, vertices in zip(*features, strict=True)
            )
            _count(tally, batch, objects.lods)
    return _written(tally, header)


def _header(con: DuckDBPyConnection) -> tuple[dict[str, Any], np.ndarray]:
    corner = scalar(con, "SELECT [min(ST_XMin(geom)), min(ST_YMin(geom)), 0] FROM buildings")
    origin = np.floor([value or 0.0 for value in corner])
    header = {
        "type": "CityJSON",
        "version": "2.0",
        "transform": {"scale": [1 / MM] * 3, "translate": origin.tolist()},
    }
    authority, _, code = (scalar(con, "SELECT crs FROM warehouse_info") or "").partition(":")
    if authority == "EPSG":
        header["metadata"] = {"referenceSystem": f"https://www.opengis.net/def/crs/EPSG/0/{code}"}
    return header, origin


def _batches(
    con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path, tally: Counter[str]
) -> Iterator[pa.RecordBatch]:
    con.register("selected", _selected(rows.select("*"), path))
    for batch in con.sql(sql_file(__package__, "city_buildings")).to_arrow_reader(BATCH):
        known = batch.filter(batch["footprint"].is_valid())
        every, kept = (pc.sum(each["row_count"], min_count=0).as_py() for each in (batch, known))
        tally.update(unknown=every - kept, repeated=kept - len(known))
        if len(known):
            yield known


def _selected(rows: DuckDBPyRelation, path: Path) -> DuckDBPyRelation:
    kinds = dict(zip(rows.columns, map(str, rows.types), strict=True))
    if "building_id" not in map(str.lower, kinds):
        raise CitytwinError(
            f"{path.name} would be CityJSON, a 3D model of buildings. Export buildings, or a "
            "query with a building_id. For plain rows, use citytwin sql --format json."
        )
    given = "attributes" if kinds.get("attributes") == "JSON" else None
    own = ", ".join(
        f"{literal(name)}, {identifier(name)}{'::VARCHAR' * is_geometry(kind)}"
        for name, kind in kinds.items()
        if name.lower() not in ("building_id", "id_key", given)
        and not (name.lower() == "geom" and is_geometry(kind))
    )
    return rows.select(
        f"building_id::VARCHAR AS building_id, {given or 'NULL::JSON'} AS given, "
        f"json_object({own}) AS own"
    )


def _count(tally: Counter[str], batch: pa.RecordBatch, lods: np.ndarray) -> None:
    tally.update({f"lod{lod}": count for lod, count in enumerate(np.bincount(lods).tolist())})
    tally["no ground"] += batch["ground_z"].filter(lods < 2).null_count


def _written(tally: Counter[str], header: dict[str, Any]) -> Written:
    notes = [note.format(f"{tally[key]:,}") for key, note in NOTES.items() if tally[key]]
    if tally["unknown"]:
        notes.append(f"Left out {counted(tally['unknown'], 'row')} of no known building.")
    if tally["repeated"]:
        notes.append(
            f"Left out {counted(tally['repeated'], 'further row')} of the same buildings: each "
            "has the values of its first. To keep all, GROUP BY building_id and use list()."
        )
    if "metadata" not in header:
        notes.append("It names no reference system: the twin's has no EPSG code.")
    return Written(tally["lod0"] + tally["lod1"] + tally["lod2"], "building", notes)
