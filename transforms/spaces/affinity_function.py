"""affinity_propagation(rows [, preference]) in SQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection
from scipy.spatial.distance import pdist

from ml.spaces.affinity import MOST_CANDIDATES, NotConverged, find_exemplars, numbered_by_size
from transforms.functions import registered
from transforms.step import SEED
from warehouse.errors import CitytwinError

LARGEST = 1e15  # keeps sums of squares finite
USAGE = (
    "affinity_propagation takes a list of rows, each a list of as many numbers, and optionally a "
    "number as the preference, as in: "
    "affinity_propagation(list([area, perimeter] ORDER BY space_id), -50)."
)


@contextmanager
def affinity_function(con: DuckDBPyConnection) -> Iterator[None]:
    with registered(con, affinity_propagation, "INTEGER[]"):
        yield


def affinity_propagation(*arguments: pa.ChunkedArray) -> pa.Array:
    if len(arguments) not in (1, 2):
        raise CitytwinError(USAGE)
    calls = zip(*(column.to_pylist() for column in arguments), strict=True)
    return pa.array([_labels(*call) for call in calls], pa.list_(pa.int32()))


def _labels(rows: object, preference: object = None) -> list[int | None] | None:
    """A row that is NULL, or has a NULL in it, keeps its place and gets no label."""
    if rows is None:
        return None
    points = _points(rows)
    if not isinstance(preference, int | float | Decimal | None):
        raise CitytwinError(USAGE)
    if (np.abs(points) > LARGEST).any() or not abs(float(preference or 0)) <= LARGEST**2:
        raise CitytwinError("affinity_propagation was given a number that is infinite or huge.")
    known = ~np.isnan(points).any(axis=1)
    labels = np.full(len(points), None)
    if known.any():
        labels[known] = _cluster(points[known], None if preference is None else float(preference))
    return labels.tolist()


def _points(rows: object) -> np.ndarray:
    if not isinstance(rows, list) or not all(isinstance(row, list | None) for row in rows):
        raise CitytwinError(USAGE)
    widths = {len(row) for row in rows if row is not None} or {1}
    are_numbers = all(
        isinstance(value, int | float | Decimal | None) for row in rows for value in row or ()
    )
    width = widths.pop()
    if widths or not width or not are_numbers:
        raise CitytwinError(USAGE)
    return np.array([row or [None] * width for row in rows], float).reshape(-1, width)


def _cluster(points: np.ndarray, preference: float | None) -> np.ndarray:
    unit = np.ptp(points, axis=0).max() or 1  # so that tiny numbers are not taken for equal
    points = (points - points.min(axis=0)) / unit
    scaled = _median_similarity(points) if preference is None else preference / unit**2
    try:
        return numbered_by_size(find_exemplars(points, scaled, SEED))
    except NotConverged:
        raise CitytwinError(
            "affinity_propagation did not converge. Give it another preference as its second "
            "argument: a lower one makes fewer clusters."
        ) from None


def _median_similarity(points: np.ndarray) -> float:
    """Between different rows, or an even sample of them."""
    distinct = np.unique(points, axis=0)
    distances = pdist(distinct[:: 1 + len(distinct) // (2 * MOST_CANDIDATES)], "sqeuclidean")
    return -float(np.median(distances)) if len(distances) else 0.0
