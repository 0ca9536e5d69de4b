"""Compare the objects with each other, up to a ceiling, and store their hierarchy."""

import math

import numpy as np
import pyarrow as pa

from transforms.objects.thresholds import default_threshold, threshold
from transforms.step import Build, Skipped
from warehouse.messages import counted
from warehouse.schema import append, create_table, insert_row, replace_table
from warehouse.sql import scalar

ALL_PAIRS_UP_TO = 150  # objects
UNASKED_UP_TO = 4e8  # objects times all their points: more takes minutes, so it must be asked for
MOST_OBJECTS = 20_000  # the matrix then takes 1.6 GB, and scipy copies it
CEILING_CUTS = 1.5  # the default ceiling, in default thresholds


def run(build: Build) -> None:
    con = build.con
    count = scalar(con, "SELECT count(*) FROM object_shapes")
    if not build.same_inputs:
        _check_size(build, count)
        create_table(con, "object_distances")
        create_table(con, "object_comparison")
    ceiling = _ceiling(build, count)
    stored = scalar(con, "SELECT coalesce(ceiling, 'inf') FROM object_comparison")
    if stored is None or stored < ceiling:
        _compare(build, ceiling)
    build.settings["object_ceiling"] = scalar(con, "SELECT ceiling FROM object_comparison")


def _check_size(build: Build, count: int) -> None:
    if count > MOST_OBJECTS:
        raise Skipped(
            f"{count:,} objects are too many to compare in pairs; the limit is {MOST_OBJECTS:,}. "
            "For groups, load fewer tiles into a warehouse of their own."
        )
    asked = any(build.options.get(name) for name in ("target", "threshold", "ceiling"))
    if (
        not asked
        and count * scalar(build.con, "SELECT count(*) FROM object_points") > UNASKED_UP_TO
    ):
        raise Skipped(
            f"Comparing {count:,} objects takes a while. For their groups, run: "
            "citytwin build DB objects"
        )


def _ceiling(build: Build, count: int) -> float:
    given = build.options.get("ceiling")
    if given is None:
        given = math.inf if count <= ALL_PAIRS_UP_TO else CEILING_CUTS * default_threshold(build)
    return max(float(given), threshold(build))


def _compare(build: Build, ceiling: float) -> None:
    # Imported here, so that cutting again below the ceiling starts neither numba nor scipy.
    from ml.objects.bounds import extents
    from ml.objects.hierarchy import dendrogram
    from ml.objects.matrix import Matrix, compare_nearest, compare_within
    from transforms.objects.clouds import compare, hierarchy_rows, read_clouds

    con, clouds = build.con, read_clouds(build)
    matrix = Matrix(len(clouds))
    known = con.sql("SELECT object_a, object_b, rmse FROM object_distances").fetchnumpy()
    matrix[np.column_stack([known["object_a"], known["object_b"]]) - 1] = known["rmse"]

    def compare_and_store(pairs: np.ndarray) -> np.ndarray:
        rmse, transforms = compare(build, clouds, pairs)
        columns = {"object_a": pairs[:, 0] + 1, "object_b": pairs[:, 1] + 1, "rmse": rmse}
        columns["transform"] = pa.FixedSizeListArray.from_arrays(transforms.reshape(-1), 12)
        append(con, "object_distances", pa.table(columns))
        return rmse

    if len(clouds) > 1:
        sizes = extents(clouds)
        for share in compare_within(matrix, sizes, ceiling, compare_and_store):
            build.progress("Comparing objects", share)
        compare_nearest(matrix, sizes, compare_and_store)
    skipped = int(np.count_nonzero(np.isnan(matrix.values)))
    if skipped:
        summary = {"ceiling": ceiling}
        build.notes.append(
            f"Skipped {skipped:,} of {counted(len(matrix.values), 'pair')}, which surely differ by "
            f"more than {ceiling:.2f} m."
        )
    else:
        summary, ceiling = {"largest_rmse": float(matrix.values.max(initial=0))}, math.inf
    create_table(con, "object_comparison")
    insert_row(con, "object_comparison", dict(summary))
    replace_table(con, "object_hierarchy", hierarchy_rows(*dendrogram(matrix, ceiling)))
