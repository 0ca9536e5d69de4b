"""Complete linkage. A merge below the ceiling rests only on pairs below it, so pruning is exact."""

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from ml.objects.matrix import Matrix


def dendrogram(matrix: Matrix, ceiling: float) -> tuple[np.ndarray, np.ndarray]:
    """The leaves in order, and the height at which each joins the one before it.

    That is NaN for the first, and above the ceiling. It uses up the matrix.
    """
    count = matrix.count
    joins_at = np.full(count, np.nan)
    if count < 2:
        return np.arange(count), joins_at
    matrix.values[~(matrix.values <= ceiling)] = ceiling + 1
    merges = linkage(matrix.values, "complete")
    order = leaves_list(merges)
    first_leaf = np.empty(2 * count - 1, dtype=np.int64)
    first_leaf[order] = np.arange(count)
    for node, (left, right, height, _) in enumerate(merges.tolist(), count):
        first_leaf[node] = first_leaf[int(left)]
        if height <= ceiling:
            joins_at[first_leaf[int(right)]] = height
    return order, joins_at
