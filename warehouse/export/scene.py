"""GLB: each object's CAD model where the object stands. A model's mesh is stored once."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from duckdb import DuckDBPyConnection, DuckDBPyRelation
from trimesh.visual.material import PBRMaterial

from warehouse.crs import LOCAL
from warehouse.errors import CitytwinError
from warehouse.export import Written
from warehouse.messages import counted
from warehouse.schema import stored_crs
from warehouse.sql import scalar

Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])  # east, north, up -> east, up, south
PAINT = {"baseColorFactor": [190, 195, 205, 255], "metallicFactor": 0.0, "doubleSided": True}
EXTRAS = ("object_id", "model", "brand", "class", "rmse", "matched", "heading")
CHOOSES_BY_FIT = re.compile(r"\bWHERE\b((?!\bORDER BY\b).)*\b(matched|rmse)\b", re.I | re.DOTALL)


def write_scene(con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path) -> Written:
    placed, notes = _to_place(_matches(con, rows, path), rows, path)
    places = np.array([[match[f"origin_{axis}"] for axis in "xyz"] for match in placed])
    origin = places.mean(axis=0).round()  # glTF is float32, which ruins map coordinates
    crs = stored_crs(con) or LOCAL
    scene = trimesh.Scene(
        metadata={"crs": crs, "origin": origin.tolist(), "axes": "x east, y up, z south"}
    )
    for model in sorted({match["model"] for match in placed}):
        scene.geometry[model] = _mesh(con, model)
    for match, place in zip(placed, places, strict=True):
        pose = trimesh.transformations.rotation_matrix(np.radians(match["heading"]), [0, 1, 0])
        pose[:3, 3] = Y_UP @ (place - origin)
        scene.graph.update(
            f"object {match['object_id']}: {match['model']}",
            matrix=pose,
            geometry=match["model"],
            metadata={name: match[name] for name in EXTRAS},
        )
    scene.export(path, file_type="glb")
    x, y, z = origin
    notes.append(f"The scene's origin is at x {x:.0f}, y {y:.0f}, z {z:.0f}, and y is up.")
    return Written(len(placed), "placed model", notes)


def _matches(con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path) -> list[dict[str, Any]]:
    """A row for each selected object, whether or not it has a model."""
    if "object_id" not in map(str.lower, rows.columns):
        raise CitytwinError(
            f"{path.name} is a scene of the CAD models that match street objects. Export "
            "object_matches, or a query with an object_id."
        )
    if not scalar(con, "SELECT count(*) FROM cad_models"):
        raise CitytwinError(
            f"{path.name} needs CAD models, and none is loaded. Load some with citytwin load DB "
            "cad, then build objects. For the objects' points, export to .ply or .laz."
        )
    con.register("selected_rows", rows)
    matches = con.sql("""
        SELECT object_id, model, brand, class, rmse, matched, origin_x, origin_y, origin_z, heading
        FROM (SELECT DISTINCT object_id FROM selected_rows)
        LEFT JOIN (object_matches JOIN cad_models USING (model)) USING (object_id)
        ORDER BY object_id
    """)
    return [dict(zip(matches.columns, row, strict=True)) for row in matches.fetchall()]


def _to_place(
    selected: list[dict[str, Any]], rows: DuckDBPyRelation, path: Path
) -> tuple[list[dict[str, Any]], list[str]]:
    """The matched ones, so that no tree turns into a van, unless the query chose by fit itself."""
    posed = [match for match in selected if match["heading"] is not None]
    if not posed:
        raise CitytwinError(
            f"{path.name} would be empty: the query gives no object that has a CAD model. Widen "
            "it, or see whether objects are built and up to date with citytwin status."
        )
    matched = [match for match in posed if match["matched"]]
    placed = posed if CHOOSES_BY_FIT.search(rows.sql_query()) else matched
    if not placed:
        least = min(match["rmse"] for match in posed)
        raise CitytwinError(
            f"{path.name} would be empty: no selected object matches a CAD model (the best is "
            f"{least:.2f} m off). Load more models, or place the nearest ones all the same: "
            'export "FROM object_matches WHERE NOT matched".'
        )
    notes = []
    if unmatched := len(placed) - len(matched):
        notes.append(
            f"That includes the nearest model of {counted(unmatched, 'unmatched object')}."
        )
    if left_out := len(selected) - len(placed):
        notes.append(f"Left out {counted(left_out, 'object')} that no model matches.")
    return placed, notes


def _mesh(con: DuckDBPyConnection, model: str) -> trimesh.Trimesh:
    stored = con.execute("SELECT vertices, faces FROM cad_models WHERE model = ?", [model])
    vertices, faces = (np.reshape(lists[0], (-1, 3)) for lists in stored.fetchnumpy().values())
    paint = trimesh.visual.TextureVisuals(material=PBRMaterial(**PAINT))
    return trimesh.Trimesh(vertices @ Y_UP.T, faces, visual=paint, process=False)
