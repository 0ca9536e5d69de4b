"""dissimilarity(points_a, points_b) in SQL."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from ml.objects.pyramids import MOST_POINTS
from transforms.functions import registered
from transforms.objects.clouds import compare
from transforms.step import start_build
from warehouse.errors import CitytwinError
from warehouse.messages import no_progress

USAGE = (
    "dissimilarity takes two lists of points, each point [x, y, z] or a struct of three numbers, "
    "as from: SELECT list([x, y, z]) FROM object_points GROUP BY object_id."
)


@contextmanager
def dissimilarity_function(con: DuckDBPyConnection) -> Iterator[None]:
    def dissimilarity(*arguments: pa.ChunkedArray) -> pa.Array:
        if len(arguments) != 2:
            raise CitytwinError(USAGE)
        seen: dict[bytes, int] = {}  # a join repeats each cloud, which is prepared only once
        pairs = np.array(
            [[seen.setdefault(cloud, len(seen)) for cloud in _clouds(side)] for side in arguments]
        ).T
        known = (pairs != seen.get(b"", -1)).all(axis=1)
        clouds = [_sorted(np.frombuffer(cloud).reshape(-1, 3)) for cloud in seen if cloud]
        pairs -= pairs > seen.get(b"", len(seen))
        rmse = np.full(len(pairs), np.nan)
        if known.any():
            rmse[known] = compare(build, clouds, pairs[known])[0]
        return pa.array(rmse, from_pandas=True)

    with start_build(con, no_progress) as build, registered(con, dissimilarity, "DOUBLE"):
        yield


def _clouds(column: pa.ChunkedArray) -> Iterator[bytes]:
    """The coordinates of each row. NULL and an empty list have none."""
    lists = column.combine_chunks()
    if lists.null_count == len(lists):
        yield from [b""] * len(lists)
        return
    try:
        ends = np.cumsum(lists.value_lengths().fill_null(0).to_numpy())
        xyz = _coordinates(lists.flatten()) if ends[-1] else np.empty((0, 3))
    except (AttributeError, ValueError, pa.ArrowException):
        raise CitytwinError(USAGE) from None
    if not (np.abs(xyz) < 1e9).all():
        raise CitytwinError("dissimilarity was given a coordinate that is NULL or not on any map.")
    if np.diff(ends, prepend=0).max() > MOST_POINTS:
        raise CitytwinError(f"dissimilarity takes clouds of up to {MOST_POINTS:,} points.")
    yield from (cloud.tobytes() for cloud in np.split(xyz, ends[:-1]))


def _coordinates(points: pa.Array) -> np.ndarray:
    if pa.types.is_struct(points.type):
        axes = [_numbers(axis) for axis in points.flatten()]
        return np.column_stack(axes).reshape(len(points), 3)
    return _numbers(points.cast(pa.list_(points.type.value_type, 3)).flatten()).reshape(
        len(points), 3
    )


def _numbers(values: pa.Array) -> np.ndarray:
    # Arrow and DuckDB turn a DECIMAL into doubles that differ in the last bit.
    return values.cast(pa.float64()).to_numpy(zero_copy_only=False).round(6)


def _sorted(cloud: np.ndarray) -> np.ndarray:
    """As the build has them. list() gives its points in any order."""
    return cloud[np.lexsort(cloud.T[::-1])]
