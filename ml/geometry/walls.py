"""The upright walls of buildings in one form, whether from a solid or from a footprint."""

from typing import NamedTuple

import numpy as np

from ml.geometry.faces import read_faces
from ml.geometry.outlines import outlines
from ml.ranges import each_in

MOST_LEAN = np.sin(np.radians(5))


class Bodies(NamedTuple):
    """A row a building. With no solid it is a block of `height` on `ground_z`; both may be NaN."""

    footprint: np.ndarray  # WKB
    ground_z: np.ndarray
    height: np.ndarray
    solid: np.ndarray  # WKB or None
    surfaces: np.ndarray


class Walls(NamedTuple):
    """A wall is its rim, in its own plane: along its foot from `start`, and up from its ground."""

    building: np.ndarray  # ascending
    start: np.ndarray  # (walls, 2), on the map
    along: np.ndarray  # (walls, 2), of unit length
    length: np.ndarray
    first: np.ndarray  # wall w has rim[first[w]:last[w]]
    last: np.ndarray
    rim: np.ndarray  # (edges, 2, 2): from and to. Upright edges may be left out.


def read_walls(bodies: Bodies, footprints: np.ndarray) -> Walls:
    has_solid = np.not_equal(bodies.solid, np.array(None))
    walls = _of_blocks(np.where(has_solid, np.array(None), footprints), bodies.height)
    if not has_solid.any():
        return walls
    more = _of_solids(bodies)
    more = more._replace(first=more.first + len(walls.rim), last=more.last + len(walls.rim))
    *columns, rim = map(np.concatenate, zip(walls, more, strict=True))
    order = np.argsort(columns[0], kind="stable")
    return Walls._make([*(column[order] for column in columns), rim])


def _of_blocks(footprints: np.ndarray, height: np.ndarray) -> Walls:
    edges, starts, _ = outlines(footprints)
    building = each_in(starts[:-1], starts[1:])[0]
    step = edges[:, 2:] - edges[:, :2]
    length = np.hypot(*step.T)
    rim = np.zeros((len(edges), 2, 2, 2))  # the foot, and the top going back
    rim[:, 0, 1, 0] = rim[:, 1, 0, 0] = length
    rim[:, 1, :, 1] = height[building, None]
    first = 2 * np.arange(len(edges))
    along = step / length[:, None]
    return Walls(building, edges[:, :2], along, length, first, first + 2, rim.reshape(-1, 2, 2))


def _of_solids(bodies: Bodies) -> Walls:
    faces = read_faces(bodies.solid, bodies.surfaces)
    upright = np.flatnonzero(
        np.isin(faces.kind, ["W", "?"]) & (abs(faces.normal[:, 2]) < MOST_LEAN)
    )
    building, centre = faces.building[upright], faces.centre[upright, :2]
    along = faces.normal[upright][:, [1, 0]] * [-1, 1]
    along /= np.hypot(*along.T)[:, None]
    wall, edge = each_in(faces.starts[upright], faces.starts[upright + 1])
    edges = faces.edges[edge]
    u = ((edges[:, :, :2] - centre[wall, None]) * along[wall, None]).sum(axis=2)
    z = edges[:, :, 2] + (faces.origin[:, 2] - np.nan_to_num(bodies.ground_z))[building[wall], None]
    low, high = np.full(len(upright), np.inf), np.full(len(upright), -np.inf)
    np.minimum.at(low, wall, u[:, 0])
    np.maximum.at(high, wall, u[:, 0])
    lying = abs(u[:, 1] - u[:, 0]) > 1e-9
    rim = np.stack([u - low[wall, None], z], axis=2)[lying]
    bounds = np.searchsorted(wall[lying], np.arange(len(upright) + 1))
    start = faces.origin[building, :2] + centre + low[:, None] * along
    return Walls(building, start, along, high - low, bounds[:-1], bounds[1:], rim)
