"""Find the free-standing objects in a piece of a scan."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import shapely

from ml.objects.columns import stable_order
from ml.objects.patches import find_patches
from ml.objects.supervoxels import find_supervoxels
from ml.objects.surroundings import Surroundings, heights_above, survey
from ml.point_classes import BRIDGE_DECK, BUILDING, GROUND, NOISE_CLASSES, WATER

NEVER_OBJECTS = (GROUND, BUILDING, WATER, BRIDGE_DECK, *NOISE_CLASSES)
CLEARANCE = 0.25  # m: below this are kerbs, grass and the ground's own noise
WALLS = 0.3  # m around a footprint that are still the building
EAVES, EAVES_HEIGHT = 1.2, 2.5  # m: so is a patch that is mostly this near it, and this high
HIGHEST = 1000.0  # m: stray points above this count as being here, so that no sum overflows
FEWEST_POINTS = 20
LONGEST = 20.0  # m
WIDEST_SOLID = 5.0  # m: what is wider and stops every pulse is a building
HEADROOM = 5.0  # m: what is solid and wholly above this is on a building
SOLID_RETURNS, SOLID_SHADOW = 0.85, 0.5  # shares of points: last returns; above unseen ground
MARGIN = 24.0  # m of scan around an object's centre that decide what it is
CRUMB, TOO_LARGE, OBJECT, ON_BUILDING = range(4)

Table = dict[str, np.ndarray]


class Patches(NamedTuple):
    shapes: Table  # a row a patch; `verdict` says whether it is an object
    points: Table  # a row a point of an object; `patch` is a row of `shapes`


def find_objects(points: Mapping[str, np.ndarray], footprints: np.ndarray) -> Patches | None:
    """Split what stands on the ground (class 2) into patches. None if nothing does."""
    if not len(points["x"]):
        return None
    # Whole millimetres from a corner of the map's grid: exact, however large the coordinates.
    origin = np.floor([points["x"].min() - 1, points["y"].min() - 1, 0])
    xyz = np.empty((len(points["x"]), 3), dtype=np.int64)
    for axis, name in enumerate("xyz"):
        xyz[:, axis] = np.rint((points[name] - origin[axis]) * 1000)
    is_ground = points["classification"] == GROUND
    around = survey(xyz, is_ground, points["last_return"])
    rows, height, eaves = _standing(points, xyz, origin, around, footprints)
    if not len(rows):
        return None
    ground, xyz = xyz.compress(is_ground, axis=0), xyz.take(rows, axis=0)
    square = xyz[:, 0] // 1000, xyz[:, 1] // 1000
    spacing, last_return = around.spacing[square], points["last_return"][rows]

    pieces = find_supervoxels(np.column_stack([xyz[:, :2], height]), spacing, last_return)
    patch = find_patches(pieces, ground)

    members = {"x": xyz[:, 0], "y": xyz[:, 1], "z": xyz[:, 2], "height": height, "eaves": eaves}
    members |= {"spacing": spacing, "last_return": last_return, "shadow": around.shadow[square]}
    members |= {"patch": patch[pieces.of_point], "supervoxel": _ranks(patch)[pieces.of_point]}
    order = stable_order(members["patch"])
    members = {name: values[order] for name, values in members.items()}
    shapes = _measure(members, origin)
    kept = shapes["verdict"][members["patch"]] == OBJECT
    columns = {name: members[name][kept] / 1000 + origin[axis] for axis, name in enumerate("xyz")}
    return Patches(shapes, columns | {n: members[n][kept] for n in ("patch", "supervoxel")})


def _standing(
    points: Mapping[str, np.ndarray],
    xyz: np.ndarray,
    origin: np.ndarray,
    around: Surroundings,
    footprints: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows of the points that may be of an object, their heights, and which may be eaves."""
    classes = points["classification"]
    rows = np.flatnonzero(~np.isin(classes, NEVER_OBJECTS, kind="sort"))
    height = heights_above(xyz.take(rows, axis=0), around.ground)
    raised = height >= 1000 * CLEARANCE
    rows, height = rows[raised], np.minimum(height[raised], 1000 * HIGHEST).astype(np.int64)

    square = xyz[rows, 0] // 1000, xyz[rows, 1] // 1000
    beside, free = np.zeros_like(around.shadow), np.ones(len(rows), dtype=bool)
    if len(footprints):
        # Squares first, which leaves few points for the exact test.
        beside[square] = True
        i, j = np.nonzero(beside)
        beside[i, j] = _within(footprints, EAVES, origin[0] + i + 0.5, origin[1] + j + 0.5)
        near = beside[square]
        free[near] = ~_within(footprints, WALLS, points["x"][rows[near]], points["y"][rows[near]])
    roof = np.flatnonzero(classes == BUILDING)
    beside[xyz[roof, 0] // 1000, xyz[roof, 1] // 1000] = True
    return rows[free], height[free], (beside[square] & (height > 1000 * EAVES_HEIGHT))[free]


def _within(footprints: np.ndarray, reach: float, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    built = shapely.union_all(shapely.buffer(footprints, reach, quad_segs=2))
    shapely.prepare(built)
    return shapely.contains_xy(built, x, y)


def _ranks(patch: np.ndarray) -> np.ndarray:
    """Each supervoxel's number within its patch, from 1."""
    count, ranks = np.bincount(patch), np.empty_like(patch)
    ranks[stable_order(patch)] = np.arange(len(patch)) - np.repeat(count.cumsum() - count, count)
    return ranks + 1


def _measure(members: Table, origin: np.ndarray) -> Table:
    """A row a patch, in metres, from points that are sorted by patch."""
    patch = members["patch"]
    count = np.bincount(patch)
    starts = np.cumsum(count) - count

    def mean(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, starts, dtype=np.int64) / count

    xy = np.column_stack([members["x"], members["y"]])
    low, high = np.minimum.reduceat(xy, starts), np.maximum.reduceat(xy, starts)
    verdict = np.where(count < FEWEST_POINTS, CRUMB, OBJECT)
    verdict[(high - low).max(axis=1) > 1000 * LONGEST] = TOO_LARGE

    kept = verdict == OBJECT
    outline, sides = np.full(len(count), None), np.full((len(count), 2), np.nan)
    if kept.any():
        local = (xy - low.take(patch, axis=0)).compress(kept[patch], axis=0)
        outline[kept], sides[kept] = _outlines(local, count[kept], low[kept] + 1000 * origin[:2])
    solid = mean(members["last_return"]) > SOLID_RETURNS
    solid &= kept & (mean(members["shadow"]) > SOLID_SHADOW)
    aloft = np.minimum.reduceat(members["height"], starts) > 1000 * HEADROOM
    verdict[solid & aloft | kept & (mean(members["eaves"]) > 0.5)] = ON_BUILDING
    verdict[(sides[:, 1] > LONGEST) | solid & (sides[:, 0] > WIDEST_SOLID)] = TOO_LARGE

    centre = (low + high + 2000 * origin[:2]) / 2000
    ground_z = np.rint(mean(members["z"] - members["height"]))
    return {
        "verdict": verdict,
        "x": centre[:, 0],
        "y": centre[:, 1],
        "outline": outline,
        "ground_z": ground_z / 1000,
        "height": (np.maximum.reduceat(members["z"], starts) - ground_z) / 1000,
        "length": sides[:, 1],
        "width": sides[:, 0],
        "point_count": count,
        "spacing": np.rint(mean(members["spacing"])) / 1000,
    }


def _outlines(
    local: np.ndarray, count: np.ndarray, corner: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each object's convex hull, and the short and long side of the least rectangle around it."""
    # From its own corner, where GEOS is precise. A line is far cheaper to make than its points.
    owner = np.repeat(np.arange(len(count)), count)
    hulls = shapely.convex_hull(shapely.linestrings(local, indices=owner))
    thin = shapely.area(hulls) == 0  # a pole or a sign, seen from straight above
    hulls[thin] = shapely.buffer(hulls[thin], 1, cap_style="square")
    hulls = shapely.normalize(hulls)
    corners = shapely.get_coordinates(shapely.oriented_envelope(hulls)).reshape(-1, 5, 2)
    sides = np.sort(np.linalg.norm(np.diff(corners[:, :3], axis=1), axis=2))
    vertices, owner = shapely.get_coordinates(hulls, return_index=True)
    return shapely.set_coordinates(hulls, (vertices + corner[owner]) / 1000), np.rint(sides) / 1000
