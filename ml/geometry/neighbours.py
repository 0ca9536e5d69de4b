"""Count the places near each one, without listing the pairs."""

import numpy as np

from ml.ranges import each_in

STRIPS_A_RADIUS = 4
BATCH = 4096  # places, so that the arrays stay in the processor's cache


def count_within(x: np.ndarray, y: np.ndarray, counts: np.ndarray, radius: float) -> np.ndarray:
    """For each place, how many others that `counts` marks are at most `radius` away.

    The map is cut into strips, laid end to end as one sorted line. In each strip, a circle surely
    holds one run of places, which two searches count. Only those at its ends need a distance.
    """
    height = 1.001 * radius / STRIPS_A_RADIUS
    strip, above = np.divmod(y - y.min(), height)
    stride = np.ptp(x) + 4 * radius
    along = strip * stride + (x - x.min())
    slack = 1e-3 + 8 * np.spacing(along.max())  # more than rounding can move a place
    order = np.argsort(along)
    others = order[counts[order]]
    line, other_x, other_y = along[others], x[others], y[others]

    def half_chord(reach: float, offset: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(reach**2 - offset**2, 0))

    found = -counts.astype(np.int64)  # each finds itself
    for rows in np.split(order, range(BATCH, len(order), BATCH)):
        own_x, own_y, own_along, own_above = x[rows], y[rows], along[rows], above[rows]
        total = np.zeros(len(rows), np.int64)
        for step in range(-STRIPS_A_RADIUS, STRIPS_A_RADIUS + 1):
            middle = np.abs((step + 0.5) * height - own_above)
            sure = half_chord(radius - slack, middle + height / 2)
            maybe = half_chord(radius + slack, np.maximum(middle - height / 2, 0))
            centre = own_along + step * stride
            west, first, last, east = (
                line.searchsorted(centre + reach) for reach in (-maybe, -sure, sure, maybe)
            )
            total += last - first
            for own, other in (each_in(west, first), each_in(last, east)):
                dx, dy = own_x[own] - other_x[other], own_y[own] - other_y[other]
                total += np.bincount(own[np.sqrt(dx * dx + dy * dy) <= radius], minlength=len(rows))
        found[rows] += total
    return found
