"""Heights of the buildings most like each one. Houses built together have the same floors,
so their heights show where one measurement is off. Their records are never used: those do not
carry over to a district without any."""

import numpy as np
from scipy.spatial import KDTree

COUNT = 6
BATCH = 100_000  # buildings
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
    tree, known_heights = KDTree(places[known]), height[known]
    median, spread, distance = np.empty((3, len(places)))
    for start in range(0, len(places), BATCH):
        part = slice(start, start + BATCH)
        distances, nearest = tree.query(places[part], COUNT + 1, workers=-1)
        # A building with a height finds itself first.
        others = np.arange(COUNT) + ~np.isnan(height[part])[:, None]
        heights = known_heights[np.take_along_axis(nearest, others, axis=1)]
        median[part], spread[part] = np.median(heights, axis=1), heights.std(axis=1)
        distance[part] = np.take_along_axis(distances, others, axis=1)[:, COUNT // 2]
    return {"alike_height": median, "alike_spread": spread, "alike_distance": distance}
