"""The dissimilarity matrix, without the pairs that cannot matter."""

from collections.abc import Callable, Iterator

import numpy as np

from ml.objects.bounds import Extents, lower_bounds

BATCH_PAIRS = 400_000  # bounds the memory of the transforms
FIRST_TRIES = 4

Compare = Callable[[np.ndarray], np.ndarray]  # pairs, lower index first, to their dissimilarities


class Matrix:
    """In scipy's condensed form. NaN is a pair that was not compared."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.values = np.full(count * (count - 1) // 2, np.nan)

    def __getitem__(self, pairs: np.ndarray) -> np.ndarray:
        return self.values[self._places(pairs)]

    def __setitem__(self, pairs: np.ndarray, values: np.ndarray) -> None:
        self.values[self._places(pairs)] = values

    def _places(self, pairs: np.ndarray) -> np.ndarray:
        a, b = pairs[:, 0].astype(np.int64), pairs[:, 1]
        return a * (2 * self.count - a - 3) // 2 + b - 1


def pairs_with(one: int, others: np.ndarray) -> np.ndarray:
    return np.column_stack([np.minimum(one, others), np.maximum(one, others)])


def compare_within(
    matrix: Matrix, clouds: Extents, ceiling: float, compare: Compare
) -> Iterator[float]:
    """Fill in every pair that may lie within the ceiling. Yields the share that is done."""
    order = np.argsort(clouds.diameters, kind="stable")  # so that a batch needs few clouds
    waiting, size = [], 0
    for done, one in enumerate(order, 1):
        others = order[done:]
        pairs = pairs_with(one, others[lower_bounds(clouds, one, others) <= ceiling])
        waiting.append(pairs[np.isnan(matrix[pairs])])
        size += len(waiting[-1])
        if size >= BATCH_PAIRS or (size and done == len(order)):
            batch, waiting, size = np.concatenate(waiting), [], 0
            matrix[batch] = compare(batch)
            yield done / len(order)


def compare_nearest(matrix: Matrix, clouds: Extents, compare: Compare) -> None:
    """Fill in pairs until each cloud's most similar one is certain."""
    everyone = np.arange(matrix.count)

    def doubtful(one: int) -> np.ndarray:
        others = everyone[everyone != one]
        return others[
            worth_trying(matrix[pairs_with(one, others)], lower_bounds(clouds, one, others))
        ]

    unsure, tries = list(range(matrix.count)), FIRST_TRIES
    while wanted := {one: found[:tries].copy() for one in unsure if len(found := doubtful(one))}:
        pairs = np.unique(np.concatenate([pairs_with(*each) for each in wanted.items()]), axis=0)
        matrix[pairs] = compare(pairs)
        unsure, tries = list(wanted), min(4 * tries, BATCH_PAIRS // len(wanted) + 1)


def worth_trying(known: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The places not yet known that could still hold the least value, the likeliest first."""
    untried = np.isnan(known)
    open_ = np.flatnonzero(untried & (bounds <= known[~untried].min(initial=np.inf)))
    return open_[np.argsort(bounds[open_], kind="stable")]
