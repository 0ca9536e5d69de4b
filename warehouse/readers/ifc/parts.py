"""Split a room with several floors or ceilings, such as a hall with galleries, into prisms."""

import numpy as np
import shapely

from warehouse.readers.ifc.body import GRID, Body, union_of

Part = tuple[shapely.Geometry, float, float]  # plan, bottom, top

LOWEST_PART = 1.5  # m; less is a pocket between beams
SMALLEST_PART = 0.5  # m²
ALIKE = 1.0  # m; floors or ceilings that differ by less are one


def split_room(body: Body) -> list[Part]:
    """No parts if one prism will do."""
    faces = body.level_faces()
    if len(faces) < 3:
        return []
    levels = {z: plan for z, level in faces.items() if (plan := union_of(level))}
    # Going up, a level face is the ceiling of the floors that are still open, or else a floor.
    floors: list[tuple[shapely.Geometry, float]] = []
    parts: list[Part] = []
    for z, face in sorted(levels.items()):
        rest, still_open = face, []
        for floor, bottom in floors:
            parts.append((_solid(floor & face), bottom, z))
            still_open.append((_solid(floor - face), bottom))
            rest = rest - floor
        floors = [each for each in (*still_open, (_solid(rest), z)) if each[0].area]
    parts += [(floor, bottom, body.top) for floor, bottom in floors]  # under a sloping ceiling
    parts = _merged([part for part in parts if part[0].area and part[2] - part[1] > LOWEST_PART])
    covered = shapely.union_all([part[0] for part in parts]).area
    # Sloping floors leave gaps, which the one prism does not.
    return parts if len(parts) > 1 and body.plan and covered > 0.9 * body.plan.area else []


def _solid(shape: shapely.Geometry) -> shapely.Geometry:
    """Without the lines and slivers that an overlay leaves."""
    return shape.buffer(-0.005, join_style="mitre").buffer(0.005, join_style="mitre")


def _merged(parts: list[Part]) -> list[Part]:
    groups: list[list[Part]] = []
    for part in sorted(parts, key=lambda part: -part[0].area):
        alike = (each for each in groups if np.allclose(each[0][1:], part[1:], 0, ALIKE))
        if group := next(alike, None):
            group.append(part)
        else:
            groups.append([part])
    plans = [shapely.union_all([p[0] for p in group], grid_size=10 * GRID) for group in groups]
    return [
        (plan, *group[0][1:])
        for plan, group in zip(plans, groups, strict=True)
        if plan.area > SMALLEST_PART
    ]
