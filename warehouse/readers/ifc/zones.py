"""Spaces that are drawn over rooms, such as a flat or a storey's gross area."""

import numpy as np
import shapely

from warehouse.readers.ifc.rooms import Row

SAME_FLOOR = 0.6  # m
FILLED = 0.7  # of a zone; walls and shafts take the rest


def find_zones(spaces: list[Row]) -> set[str]:
    """The ids of spaces that several others nearly fill. As rooms they would join them all."""
    drawn = [row for row in spaces if "footprint" in row]
    plans = np.array([row["footprint"] for row in drawn], object)
    floors, areas = np.array([row["elevation"] for row in drawn]), shapely.area(plans)
    order = np.argsort(floors)
    starts, ends = np.searchsorted(floors[order], [floors - SAME_FLOOR, floors + SAME_FLOOR])
    middles = shapely.get_coordinates(shapely.point_on_surface(plans))
    zones = set()
    for row, plan, start, end in zip(drawn, plans, starts, ends, strict=True):
        smaller = order[start:end][areas[order[start:end]] < 0.95 * plan.area]
        within = smaller[shapely.contains_xy(plan, middles[smaller])]
        # A hall with galleries lies over other rooms, and not around them.
        may_be = len(within) > 1 and not row["parts"]
        if may_be and (shapely.union_all(plans[within]) & plan).area > FILLED * plan.area:
            zones.add(row["space_id"])
    return zones
