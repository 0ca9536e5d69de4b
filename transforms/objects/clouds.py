"""The objects' points as arrays, and their comparison on the build's workers."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from ml.objects.pairs import compare_pairs
from ml.objects.pyramids import MOST_POINTS
from transforms.step import Build
from transforms.tasks import run_tasks


def read_clouds(build: Build) -> list[np.ndarray]:
    """Object 1 first. The points are sorted, so that no result depends on how they are stored.

    An object with more than registration can take is thinned evenly.
    """
    points = build.con.sql("""
        SELECT object_id, x::DOUBLE AS x, y::DOUBLE AS y, z::DOUBLE AS z
        FROM object_points ORDER BY ALL
    """).fetchnumpy()
    xyz = np.column_stack([points[axis] for axis in "xyz"])
    clouds = np.split(xyz, np.flatnonzero(np.diff(points["object_id"])) + 1) if len(xyz) else []
    return [cloud[:: math.ceil(len(cloud) / MOST_POINTS)] for cloud in clouds]


def compare(
    build: Build, clouds: Sequence[np.ndarray], pairs: np.ndarray, upright: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    return compare_pairs(clouds, pairs, partial(run_tasks, build), build.workers, upright)


def hierarchy_rows(order: np.ndarray, joins_at: np.ndarray) -> pa.Table:
    return pa.table(
        {
            "object_id": order + 1,
            "position": np.arange(len(order)) + 1,
            "joins_at": pa.array(joins_at, from_pandas=True),
        }
    )
