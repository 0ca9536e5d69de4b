"""Give each object its most similar CAD model, and the pose in which that stands there."""

from functools import partial

import numpy as np
import pyarrow as pa

from ml.objects.bounds import extents
from ml.objects.hierarchy import dendrogram
from ml.objects.matching import Matches, best_models
from ml.objects.matrix import Matrix, compare_within
from ml.objects.model_cloud import model_cloud
from transforms.objects.clouds import compare, hierarchy_rows, read_clouds
from transforms.objects.objects import cut_sql
from transforms.objects.thresholds import threshold
from transforms.step import Build
from warehouse.messages import counted
from warehouse.schema import append, create_table, replace_table
from warehouse.sql import scalar

SPACINGS = 1.2  # closer than the groups' default, since only one side of a match is noisy
MODELS_ALIKE = 0.1  # m


def run(build: Build) -> None:
    con = build.con
    if not build.same_inputs:
        _match_all(build)
    # A share has no meaning in metres where the objects were not compared with each other.
    given = build.options.get("threshold") and np.isfinite(threshold(build))
    cut = f"{threshold(build)!r}::DOUBLE" if given else f"round({SPACINGS} * spacing, 3)"
    con.execute(f"""
        UPDATE object_matches SET threshold = {cut}, matched = rmse <= {cut}
        FROM object_shapes WHERE object_matches.object_id = object_shapes.object_id
    """)
    matched = scalar(con, "SELECT count(*) FROM object_matches WHERE matched")
    build.notes.append(f"A model fits {counted(matched, 'object')}.")


def _match_all(build: Build) -> None:
    con = build.con
    rows = con.sql("FROM cad_models ORDER BY model").to_arrow_table()
    names = rows["model"].combine_chunks()
    meshes = [
        [each.values.to_numpy().reshape(-1, 3) for each in mesh]
        for mesh in zip(rows["vertices"], rows["faces"], strict=True)
    ]

    def scanned(spacing: float) -> list[np.ndarray]:
        """An aerial scan never sees an underside, so neither may the comparison."""
        return [model_cloud(vertices, faces, spacing) for vertices, faces in meshes]

    groups = _model_groups(build, scanned(2 * MODELS_ALIKE), MODELS_ALIKE)
    replace_table(con, "cad_groups", pa.table({"model": names, "group_id": groups}))
    create_table(con, "object_matches")
    objects, compared = read_clouds(build), 0
    # Surveys differ in density, and a model must be as dense as the object that it is to fit.
    for spacing, ids in con.execute("""
        SELECT 2 ** (round(2 * log2(spacing)) / 2), list(object_id ORDER BY object_id)
        FROM object_shapes GROUP BY 1 ORDER BY 1
    """).fetchall():
        clouds = [objects[each - 1] for each in ids] + scanned(spacing)
        best = best_models(extents(clouds), groups, partial(compare, build, clouds, upright=True))
        append(con, "object_matches", _as_rows(ids, names, best))
        compared += best.comparisons
    pairs = counted(len(objects) * len(names), "pair")
    build.notes.append(f"Compared {compared:,} of {pairs}; no other could be the best.")


def _model_groups(build: Build, models: list[np.ndarray], cut: float) -> np.ndarray:
    matrix = Matrix(len(models))
    for share in compare_within(
        matrix, extents(models), cut, lambda pairs: compare(build, models, pairs, upright=True)[0]
    ):
        build.progress("Grouping CAD models", share)
    leaves = build.con.from_arrow(hierarchy_rows(*dendrogram(matrix, cut)))
    groups = leaves.query("leaves", cut_sql("leaves", repr(cut))).order("object_id")
    return np.asarray(groups.fetchnumpy()["group_id"])


def _as_rows(ids: list[int], names: pa.Array, best: Matches) -> pa.Table:
    turned = np.degrees(np.arctan2(best.transforms[:, 1, 0], best.transforms[:, 0, 0]))
    fit = {"object_id": ids, "model": names.take(best.models), "rmse": best.rmse}
    origin = {f"origin_{axis}": best.transforms[:, i, 3] for i, axis in enumerate("xyz")}
    return pa.table(fit | origin | {"heading": turned % 360})
