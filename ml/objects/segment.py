"""Find the free-standing objects in a piece of a scan."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import shapely

from ml.objects.patches import find_patches
from ml.objects.surroundings import ground_under, survey

GROUND, BUILDING = 2, 6  # ASPRS classes
NEVER_OBJECTS = (GROUND, BUILDING, 7, 9, 17, 18)  # and low noise, water, bridge deck, high noise
CLEARANCE = 0.25  # m: below this are kerbs, grass and the ground's own noise
EAVES = 0.3  # m around a footprint
LONGEST = 20.0  # m, which an articulated bus just fits
FEWEST_POINTS = 20
MARGIN = 24.0  # m of scan around an object's centre that decide what it is
TOO_SMALL, TOO_LARGE, KEPT = 0, 1, 2


class Patches(NamedTuple):
    shapes: dict[str, np.ndarray]  # a row a patch; `verdict` says whether it is an object
    points: dict[str, np.ndarray]  # a row a point of an object; `patch` is a row of `shapes`


def find_objects(points: Mapping[str, np.ndarray], footprints: np.ndarray) -> Patches | None:
    """Split what stands on the ground (class 2) into patches. None if nothing does."""
    if not len(points["x"]):
        return None
    # Whole millimetres from a corner of the map's grid: exact, however large the coordinates.
    origin = np.array([points["x"].min() // 12 * 12 - 12, points["y"].min() // 12 * 12 - 12, 0])
    xyz = np.empty((len(points["x"]), 3), dtype=np.int64)
    for axis, name in enumerate("xyz"):
        xyz[:, axis] = np.rint((points[name] - origin[axis]) * 1000)
    classes, last_return = points["classification"], points["last_return"]
    around = survey(xyz, classes == GROUND, last_return)

    rows = np.flatnonzero(~np.isin(classes, NEVER_OBJECTS, kind="table"))
    height = xyz[rows, 2] / 1000 - ground_under(xyz[rows], around.ground)
    built = shapely.union_all(shapely.buffer(footprints, EAVES, quad_segs=2))
    shapely.prepare(built)
    free = (height >= CLEARANCE) & ~shapely.contains_xy(built, points["x"][rows], points["y"][rows])
    rows, height = rows[free], height[free]
    if not len(rows):
        return None
    xyz = xyz[rows]
    spacing = around.spacing[xyz[:, 0] // 1000, xyz[:, 1] // 1000]
    patch, supervoxel = find_patches(xyz, height, spacing, last_return[rows], around)

    order = np.lexsort((supervoxel, patch))
    patch, supervoxel, height, spacing = (a[order] for a in (patch, supervoxel, height, spacing))
    xyz = xyz[order] / 1000 + origin
    shapes = _measure(patch, xyz, height, spacing)
    rank = np.cumsum(np.diff(supervoxel, prepend=-1) != 0)
    rank -= rank[np.searchsorted(patch, patch)] - 1
    kept = shapes["verdict"][patch] == KEPT
    columns = {"patch": patch, "x": xyz[:, 0], "y": xyz[:, 1], "z": xyz[:, 2], "supervoxel": rank}
    return Patches(shapes, {name: values[kept] for name, values in columns.items()})


def _measure(
    patch: np.ndarray, xyz: np.ndarray, height: np.ndarray, spacing: np.ndarray
) -> dict[str, np.ndarray]:
    """The points are sorted by patch."""
    count = np.bincount(patch)
    starts = np.cumsum(count) - count
    low, high = np.minimum.reduceat(xyz, starts), np.maximum.reduceat(xyz, starts)
    ground_z = np.round(np.add.reduceat(xyz[:, 2] - height, starts) / count, 3)
    verdict = np.where(count < FEWEST_POINTS, TOO_SMALL, KEPT)
    verdict[(high - low)[:, :2].max(axis=1) > LONGEST] = TOO_LARGE

    kept = verdict == KEPT
    outline, sides = np.full(len(count), None), np.full((len(count), 2), np.nan)
    owner = np.repeat(np.arange(kept.sum()), count[kept])
    outline[kept], sides[kept] = _outlines(xyz[kept[patch], :2], owner, low[kept, :2])
    verdict[sides[:, 1] > LONGEST] = TOO_LARGE
    return {
        "verdict": verdict,
        "x": np.round((low[:, 0] + high[:, 0]) / 2, 4),
        "y": np.round((low[:, 1] + high[:, 1]) / 2, 4),
        "outline": outline,
        "ground_z": ground_z,
        "height": np.round(high[:, 2] - ground_z, 3),
        "length": sides[:, 1],
        "width": sides[:, 0],
        "point_count": count,
        "spacing": np.round(np.add.reduceat(spacing, starts) / count, 4),
    }


def _outlines(
    xy: np.ndarray, owner: np.ndarray, corner: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each object's convex hull, and the short and long side of the least rectangle around it."""
    if not len(xy):
        return np.empty(0, dtype=object), np.empty((0, 2))
    # Near the origin, where GEOS finds rectangles precisely. Lines are far cheaper than points.
    hulls = shapely.convex_hull(shapely.linestrings(np.round(xy - corner[owner], 3), indices=owner))
    thin = shapely.area(hulls) == 0  # a pole or a sign, seen from straight above
    hulls[thin] = shapely.buffer(hulls[thin], 0.001, cap_style="square")
    corners = shapely.get_coordinates(shapely.oriented_envelope(hulls)).reshape(-1, 5, 2)
    sides = np.sort(np.linalg.norm(np.diff(corners[:, :3], axis=1), axis=2))
    vertices, index = shapely.get_coordinates(hulls, return_index=True)
    return shapely.set_coordinates(hulls, np.round(vertices + corner[index], 3)), sides.round(3)
