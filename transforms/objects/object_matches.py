"""Give each object its most similar CAD model, and the pose in which that stands there."""

import numpy as np
import pyarrow as pa

from ml.objects.bounds import extents
from ml.objects.hierarchy import dendrogram
from ml.objects.matching import best_models
from ml.objects.matrix import Matrix, compare_within
from ml.objects.visible import seen_from_above
from transforms.objects.clouds import compare, hierarchy_rows, read_clouds
from transforms.objects.objects import cut_sql
from transforms.objects.thresholds import default_threshold, spacing, threshold
from transforms.step import Build
from warehouse.messages import counted
from warehouse.schema import append, create_table
from warehouse.sql import scalar


def run(build: Build) -> None:
    con = build.con
    create_table(con, "cad_groups")
    if not build.same_inputs:
        create_table(con, "object_matches")
    if not scalar(con, "SELECT count(*) FROM object_shapes"):
        return
    # A share has no meaning in metres where the objects were not compared with each other.
    cut = metres if np.isfinite(metres := threshold(build)) else default_threshold(build)
    names, models = _scanned_models(build)
    groups = _model_groups(build, models, cut)
    append(con, "cad_groups", pa.table({"model": names, "group_id": groups}))
    if not build.same_inputs:
        _match(build, names, models, groups)
    con.execute(f"UPDATE object_matches SET matched = rmse <= {cut!r}")
    matched = scalar(con, "SELECT count(*) FROM object_matches WHERE matched")
    build.notes.append(f"A model fits within {cut:.3g} m for {counted(matched, 'object')}.")


def _scanned_models(build: Build) -> tuple[pa.Array, list[np.ndarray]]:
    """An aerial scan never sees an underside, so neither may the comparison."""
    rows = build.con.sql("FROM cad_models ORDER BY model").to_arrow_table()
    step = spacing(build)
    models = [
        seen_from_above(*(each.values.to_numpy().reshape(-1, 3) for each in mesh), step)
        for mesh in zip(rows["vertices"], rows["faces"], strict=True)
    ]
    return rows["model"].combine_chunks(), models


def _model_groups(build: Build, models: list[np.ndarray], cut: float) -> np.ndarray:
    matrix = Matrix(len(models))
    for share in compare_within(
        matrix, extents(models), cut, lambda pairs: compare(build, models, pairs, upright=True)[0]
    ):
        build.progress("Grouping CAD models", share)
    leaves = build.con.from_arrow(hierarchy_rows(*dendrogram(matrix, cut)))
    groups = leaves.query("leaves", cut_sql("leaves", repr(cut))).order("object_id")
    return np.asarray(groups.fetchnumpy()["group_id"])


def _match(build: Build, names: pa.Array, models: list[np.ndarray], groups: np.ndarray) -> None:
    objects = read_clouds(build)
    clouds = objects + models
    best = best_models(
        extents(clouds), groups, lambda pairs: compare(build, clouds, pairs, upright=True)
    )
    turned = np.degrees(np.arctan2(best.transforms[:, 1, 0], best.transforms[:, 0, 0]))
    columns = {
        "object_id": np.arange(len(objects)) + 1,
        "model": names.take(best.models),
        "rmse": best.rmse,
        "heading": turned % 360,
    }
    origin = dict(zip("xyz", best.transforms[:, :, 3].T, strict=True))
    append(build.con, "object_matches", pa.table(columns | origin))
    build.notes.append(
        f"Compared {best.comparisons:,} of {counted(len(objects) * len(models), 'pair')}; "
        "no other could be the best."
    )
