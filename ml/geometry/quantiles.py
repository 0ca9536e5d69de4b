"""A quantile for compiled loops."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def quantile(values: np.ndarray, share: float) -> float:
    """numpy's linear quantile, by quickselect in place: numba's own takes seconds to compile."""
    position = share * (len(values) - 1)
    rank, left, right = int(position), 0, len(values) - 1
    while left < right:
        pivot, below = values[(left + right) // 2], left
        for i in range(left, right + 1):  # no branch on the data, which could not be predicted
            value = values[i]
            values[i], values[below] = values[below], value
            below += value < pivot
        if rank < below:
            right = below - 1
            continue
        left = below
        for i in range(below, right + 1):  # set aside the pivot's equals: flat roofs have many
            value = values[i]
            values[i], values[left] = values[left], value
            left += value <= pivot
        if rank < left:
            break
    above = values[-1]
    for i in range(rank + 1, len(values)):
        above = min(above, values[i])
    return values[rank] + (position - rank) * (above - values[rank])
