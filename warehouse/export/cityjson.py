"""CityJSON 2.0 and CityJSONSeq: the buildings that a query selects, a batch at a time."""

import json
import shutil
from collections import Counter
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from warehouse.export import Written
from warehouse.export.city_objects import city_objects
from warehouse.export.city_selection import selected_buildings
from warehouse.export.city_shapes import MM
from warehouse.messages import counted
from warehouse.schema import stored_crs
from warehouse.sql import scalar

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
        for batch in selected_buildings(con, rows, path, tally):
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
        for batch in selected_buildings(con, rows, path, tally):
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
    authority, _, code = (stored_crs(con) or "").partition(":")
    if authority == "EPSG":
        header["metadata"] = {"referenceSystem": f"https://www.opengis.net/def/crs/EPSG/0/{code}"}
    return header, origin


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
