"""Heights of the buildings most like each one. Houses built together have the same floors,
so their heights show where one measurement is off. Their records are never used: those do not
carry over to a district without any."""

import numpy as np
from scipy.spatial import KDTree

COUNT = 6
METRES_A_UNIT = 60.0
UNITS_A_LOG_AREA = 4.0


def alike_heights(
    x: np.ndarray, y: np.ndarray, area: np.ndarray, height: np.ndarray
) -> dict[str, np.ndarray]:
    known = np.flatnonzero(~np.isnan(height))
    if len(known) <= COUNT:
        return {}
    places = np.column_stack(
        [x / METRES_A_UNIT, y / METRES_A_UNIT, np.log(area) * UNITS_A_LOG_AREA]
    )
    distances, nearest = KDTree(places[known]).query(places, COUNT + 1, workers=-1)
    # A building with a height finds itself first.
    others = np.arange(COUNT) + ~np.isnan(height)[:, None]
    heights = height[known][np.take_along_axis(nearest, others, axis=1)]
    return {
        "alike_height": np.median(heights, axis=1),
        "alike_spread": heights.std(axis=1),
        "alike_distance": np.take_along_axis(distances, others, axis=1)[:, COUNT // 2],
    }
