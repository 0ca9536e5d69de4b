"""Load reference meshes: in metres, z up, with the middle of their base at the origin."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.loading.cad_table import Facts, read_facts
from warehouse.loading.options import MESH_UNITS, LoadOptions, Source, parse_scale, parse_up
from warehouse.loading.values import plain
from warehouse.messages import Progress
from warehouse.readers.meshes import read_mesh
from warehouse.schema import append

# For each up axis, the quarter turn that takes it to z. Swapping two axes would mirror the mesh.
UPRIGHT = {
    "z": np.eye(3),
    "y": np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "x": np.array([[0, 0, -1], [0, 1, 0], [1, 0, 0]]),
}
SMALLEST = 0.2  # m, the longest side of a low bollard
LARGEST = (30, 40, 60)  # m, shortest side first: room for an old plane tree and the longest tram


def load_cad(
    con: DuckDBPyConnection, sources: list[Source], options: LoadOptions, progress: Progress
) -> None:
    meshes, facts = list(sources), {}
    _check_names(con, meshes)
    if options.attributes:
        # As a source, the table is one of the files that an export refuses to overwrite.
        sources.append(Source(sources[-1].source_id + 1, "cad", options.attributes))
        facts = read_facts(con, sources[-1], meshes, options)
    for done, source in enumerate(meshes):
        progress(f"Loading {source.path.name}", done / len(meshes))
        _store(con, source, options, facts.get(source.source_id, {}))


def _check_names(con: DuckDBPyConnection, meshes: Sequence[Source]) -> None:
    loaded = con.execute("SELECT model, path FROM cad_models JOIN sources USING (source_id)")
    paths = {plain(model): Path(path) for model, path in loaded.fetchall()}
    for mesh in meshes:
        other = paths.setdefault(plain(mesh.path.stem), mesh.path.resolve())
        if other != mesh.path.resolve():
            raise CitytwinError(
                f"{mesh.path} and {other} would both be the model {mesh.path.stem}. Rename one, "
                "or load only one: --replace drops all meshes loaded before."
            )


def _store(con: DuckDBPyConnection, source: Source, options: LoadOptions, facts: Facts) -> None:
    path = source.path
    where = f"{options.attributes}: for {path.stem},"
    scale = parse_scale(facts.get("scale"), f"{where} scale") or options.scale or 1.0
    named_up = parse_up(facts.get("up"), f"{where} up") or options.up
    up = named_up or ("y" if path.suffix.lower() == ".glb" else "z")
    vertices, faces = read_mesh(path)
    hint = _other_up(vertices, up)
    vertices = vertices @ UPRIGHT[up].T
    low, sides = vertices.min(axis=0), np.ptp(vertices, axis=0)
    if not _is_street_sized(sides * scale):
        raise _absurd_size(path, sides, scale)
    vertices = (vertices - low - sides * (0.5, 0.5, 0)) * scale
    length, width, height = _dimensions(sides * scale)
    row = {
        "source_id": source.source_id,
        "model": path.stem,
        **{name: facts.get(name) for name in ("brand", "class", "attributes")},
        **{"length": length, "width": width, "height": height},
        "vertices": vertices.astype(np.float32).ravel(),
        "faces": faces.astype(np.int32).ravel(),
    }
    append(con, "cad_models", pa.Table.from_pylist([row]))
    source.row_count = 1
    source.notes.append(f"{length:.2f} m long, {width:.2f} m wide and {height:.2f} m high.")
    if hint:
        source.notes.append(
            f"It may be lying on its side or end. If so, load it again with --up {hint}."
        )


def _dimensions(sides: np.ndarray) -> tuple[float, float, float]:
    return float(sides[:2].max()), float(sides[:2].min()), float(sides[2])


def _is_street_sized(sides: np.ndarray) -> bool:
    return bool(sides.max() >= SMALLEST and (np.sort(sides) <= LARGEST).all())


def _absurd_size(path: Path, sides: np.ndarray, scale: float) -> CitytwinError:
    if not sides.any():
        return CitytwinError(f"{path} has all its vertices in one place. Export it again.")

    def size(factor: float) -> str:
        return " x ".join(f"{side:.4g}" for side in _dimensions(sides * factor)) + " m"

    fitting = "".join(
        f"--scale {name} makes it {size(unit)}; "
        for name, unit in MESH_UNITS.items()
        if _is_street_sized(sides * unit)
    )
    return CitytwinError(
        f"{path} would be {size(scale)}, which no street object is. Give the metres in one of its "
        f"units: {fitting}--scale {1 / sides.max():.4g} makes its longest side 1 m, so multiply "
        "that by its true length. For a scale for each mesh, give --attributes a scale column."
    )


def _other_up(vertices: np.ndarray, up: str) -> str | None:
    """Modellers stand things on the zero plane. Another axis of the file may be the one that does.

    Shape alone says little: a pole is tall and a bench is long.
    """
    stands = np.abs(vertices.min(axis=0)) < 0.03 * np.ptp(vertices, axis=0)
    axes = ["xyz"[axis] for axis in np.flatnonzero(stands)]
    return axes[0] if len(axes) == 1 and up not in axes else None
