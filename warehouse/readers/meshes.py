"""The triangles of an OBJ, STL, PLY or GLB file. Nothing that the file points to is opened."""

import io
import json
import re
from pathlib import Path

import numpy as np
import trimesh

from warehouse.errors import CitytwinError, reading

SUFFIXES = (".obj", ".stl", ".ply", ".glb")
LARGEST_BYTES = 2**29  # a showroom model of a car is some tens of MB
MOST_TRIANGLES = 20_000_000  # a scene can place one part any number of times
REMEDY = "Export or download it again."


def read_mesh(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Vertices and triangles, with the parts of a scene in their places."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise CitytwinError(f"{path} is not a mesh format. Export it as OBJ, STL, PLY or GLB.")
    if path.stat().st_size > LARGEST_BYTES:
        raise CitytwinError(f"{path} is over 512 MiB. Simplify the mesh, and export it again.")
    with reading(path, suffix[1:].upper(), REMEDY), np.errstate(all="ignore"):
        data = path.read_bytes()
        if _is_cut_short(suffix, data):
            raise CitytwinError(f"{path} is cut short, or is no {suffix[1:].upper()}. {REMEDY}")
        if suffix == ".glb":
            _check_glb(path, data)
        data = _bare_obj(data) if suffix == ".obj" else data
        # From bytes, trimesh knows no folder in which to look for materials or buffers.
        scene = trimesh.load_scene(
            io.BytesIO(data), file_type=suffix[1:], skip_materials=True, process=False
        )
        placed = (scene.graph[node] for node in scene.graph.nodes_geometry)
        meshes = [
            (part, pose)
            for pose, name in placed
            if isinstance(part := scene.geometry[name], trimesh.Trimesh) and len(part.faces)
        ]
        if sum(len(part.faces) for part, _ in meshes) > MOST_TRIANGLES:
            raise CitytwinError(f"{path} has over {MOST_TRIANGLES:,} triangles. Simplify it.")
        parts = [trimesh.transform_points(part.vertices, pose)[part.faces] for part, pose in meshes]
    if not parts:
        raise CitytwinError(
            f"{path} has no faces. Export it as a mesh, or load a point cloud as points."
        )
    corners = np.concatenate(parts).reshape(-1, 3)
    if not np.isfinite(corners).all():
        raise CitytwinError(f"{path} has vertices that are NaN or infinite. Repair the mesh.")
    vertices, faces = np.unique(corners, axis=0, return_inverse=True)
    return vertices, faces.reshape(-1, 3)


def _is_cut_short(suffix: str, data: bytes) -> bool:
    """trimesh would give what there is of such a file, without a word."""
    if suffix == ".glb":
        return len(data) < max(20, int.from_bytes(data[8:12], "little"))
    if suffix == ".stl":
        whole_binary = len(data) == 84 + 50 * int.from_bytes(data[80:84], "little")
        return not whole_binary and b"endsolid" not in data[-1000:].lower()
    if suffix == ".ply":
        header, _, body = data.partition(b"end_header")
        promised = sum(map(int, re.findall(rb"(?m)^element\s+\S+\s+(\d+)", header)))
        return b"format ascii" in header and body.strip().count(b"\n") + 1 < promised
    return False  # OBJ states no length


def _check_glb(path: Path, data: bytes) -> None:
    """trimesh fills an array that has no plain data with zeros, however long it claims to be."""
    tree = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
    if any("compression" in name for name in tree.get("extensionsRequired", ())):
        raise CitytwinError(f"{path} is compressed. Export it without Draco or meshopt.")
    if any(array["count"] > len(data) for array in tree.get("accessors", ())):
        raise CitytwinError(f"{path} claims more vertices than it holds. {REMEDY}")


def _bare_obj(data: bytes) -> bytes:
    """Only vertices and faces, plainly written.

    trimesh drops a vertex after a BOM or an indent, and counts relative numbers from the file's
    end. Either gives a wrong shape and no error.
    """
    text = re.sub(r"\\\r?\n", " ", data.decode(json.detect_encoding(data), errors="replace"))
    vertices: list[str] = []
    faces = []
    for number, line in enumerate(text.splitlines(), 1):
        kind, *values = line.partition("#")[0].split() or [""]
        if kind not in ("v", "f"):
            continue
        if len(values) < 3 or values[-1].count("/") < values[0].count("/"):
            raise ValueError(f"line {number:,} is cut short")
        if kind == "v":
            vertices.append("v " + " ".join(values[:3]).replace(",", "."))
        else:
            corners = [int(value.partition("/")[0]) for value in values]
            corners = [n + len(vertices) + 1 if n < 0 else n for n in corners]
            if min(corners) < 1:
                raise ValueError(f"line {number:,} names a vertex that does not exist")
            faces.append("f " + " ".join(map(str, corners)))
    return "\n".join([*vertices, *faces, ""]).encode()
