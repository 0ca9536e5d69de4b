"""Ground level and roof heights of footprints, from points whose ground is classified."""

from collections.abc import Mapping

import numpy as np
from numba import njit

from ml.geometry.grid import Grid, edges_between, is_inside, is_within, make_grid, points_near
from ml.geometry.outlines import Outlines, outlines
from ml.geometry.planes import keep_planar
from ml.geometry.quantiles import quantile
from ml.geometry.roof_shapes import shape_names
from ml.geometry.scan_roofs import roof_form
from ml.point_classes import BUILDING, GROUND, UNCLASSIFIED

GROUND_RING = 3.0  # m around the footprint; doubled while it holds too few points
WIDEST_RING = 24.0
FEWEST_POINTS = 3
INSET = 0.4  # m: nearer the outline, points are on walls or on the neighbour's eaves
PATCH = 1.5  # m: coverage is the share of such squares that hold a roof point
WALL_DROP = 2.0  # m: a point this far below the top of its patch is on a wall
LEAST_SPREAD = 0.1  # of the footprint's box; less is a sliver at the edge of the scan
LEAST_PLANAR_COVERAGE = 0.25  # a van on an empty plot is flat too
LOWEST_PLANAR_ROOF = 1.8  # m
ROOF_COLUMNS = (
    "point_count",
    "coverage",
    "height_min",
    "height_p50",
    "height_p70",
    "height_max",
    "roof_shape",
    "ridge_minus_eave",
)
MEASURED = ROOF_COLUMNS.index("height_max")  # NaN where no roof was found


def measure_heights(
    points: Mapping[str, np.ndarray], shapes: np.ndarray, box: tuple[float, ...]
) -> dict[str, np.ndarray]:
    """A row a footprint, NaN where unknown. The box holds them all, with WIDEST_RING to spare."""

    def grid_of(keep: np.ndarray) -> Grid:
        return make_grid(points["x"], points["y"], points["z"], keep, box)

    classes = points["classification"]
    footprints = outlines(shapes)
    ground = grid_of(classes == GROUND)
    ground_z = _ground_levels(ground, footprints)
    roofs = _roofs(grid_of(classes == BUILDING), ground, footprints, ground_z, False)

    # Many scans class only the ground. Roofs are then the flat places where pulses end.
    unclassed = np.isnan(roofs[:, MEASURED]) & ~np.isnan(ground_z)
    if unclassed.any():
        rest = grid_of((classes <= UNCLASSIFIED) & points["last_return"])
        levels = np.where(unclassed, ground_z, np.nan)
        flat = _roofs(rest, ground, footprints, levels, True)
        unclassed &= ~np.isnan(flat[:, MEASURED])
        roofs[unclassed] = flat[unclassed]
    columns = dict(zip(ROOF_COLUMNS, roofs.T, strict=True))
    columns["roof_shape"] = shape_names(columns["roof_shape"])
    return {"ground_z": ground_z, "by_shape": unclassed} | columns


@njit(cache=True, nogil=True)
def _ground_levels(ground: Grid, footprints: Outlines) -> np.ndarray:
    levels = np.full(len(footprints.bounds), np.nan)
    found, z = np.empty(len(ground.xyz) + 1, dtype=np.int64), np.empty(len(ground.xyz))
    for b in range(len(levels)):
        edges = footprints.edges[footprints.starts[b] : footprints.starts[b + 1]]
        ring, count = GROUND_RING, 0
        while count < FEWEST_POINTS and ring <= WIDEST_RING:
            count = points_near(ground, edges, footprints.bounds[b], ring, found)
            ring *= 2
        if count >= FEWEST_POINTS:
            for k in range(count):
                z[k] = ground.xyz[found[k], 2]
            levels[b] = quantile(z[:count], 0.5)
    return levels


@njit(cache=True, nogil=True)
def _roofs(
    roof: Grid,
    ground: Grid,
    footprints: Outlines,
    ground_z: np.ndarray,
    by_shape: bool,
) -> np.ndarray:
    """ROOF_COLUMNS for each footprint that has a ground level."""
    rows = np.full((len(ground_z), len(ROOF_COLUMNS)), np.nan)
    found = np.empty(len(roof.xyz) + 1, dtype=np.int64)
    bare = np.empty(len(ground.xyz) + 1, dtype=np.int64)
    z, scratch = np.empty(len(roof.xyz)), np.zeros(len(roof.xyz), dtype=np.uint8)
    for b in range(len(ground_z)):
        if np.isnan(ground_z[b]):
            continue
        edges = footprints.edges[footprints.starts[b] : footprints.starts[b + 1]]
        bounds = footprints.bounds[b]
        count = points_near(roof, edges, bounds, 0.0, found)
        if by_shape:
            count = keep_planar(
                roof, found, count, ground_z[b] + LOWEST_PLANAR_ROOF, bounds, scratch
            )
        coverage, low, high = _interior(roof.xyz, found, count, edges, bounds)
        rows[b, 0], rows[b, 1] = count, coverage
        # Low coverage alone is no reason to give up: a wet roof answers only along its rim.
        if count < FEWEST_POINTS or not _is_spread(roof.xyz, found, count, bounds):
            continue
        if by_shape and coverage < LEAST_PLANAR_COVERAGE:
            continue
        if coverage < 0.5 and points_near(ground, edges, bounds, -INSET, bare) > 2 * count:
            continue  # an empty plot, with a strip of the neighbour's roof
        for k in range(count):
            z[k] = roof.xyz[found[k], 2]
        p50, p70 = quantile(z[:count], 0.5), quantile(z[:count], 0.7)
        if p70 > ground_z[b]:
            rows[b, 2], rows[b, 3] = min(low, p50) - ground_z[b], p50 - ground_z[b]
            rows[b, 4], rows[b, 5] = p70 - ground_z[b], max(high, p70) - ground_z[b]
            rows[b, 6], rows[b, 7] = roof_form(roof.xyz, found, count, bounds)
    return rows


@njit(cache=True, nogil=True)
def _is_spread(xyz: np.ndarray, found: np.ndarray, count: int, bounds: np.ndarray) -> bool:
    """Whether the points' bounding box is LEAST_SPREAD of the footprint's."""
    whole = (bounds[2] - bounds[0]) * (bounds[3] - bounds[1])
    west, south, east, north = np.inf, np.inf, -np.inf, -np.inf
    for k in range(count):
        x, y = xyz[found[k], 0], xyz[found[k], 1]
        west, south, east, north = min(west, x), min(south, y), max(east, x), max(north, y)
        if (east - west) * (north - south) / whole >= LEAST_SPREAD:
            return True
    return False


@njit(cache=True, nogil=True)
def _interior(
    xyz: np.ndarray, found: np.ndarray, count: int, edges: np.ndarray, bounds: np.ndarray
) -> tuple[float, float, float]:
    """Coverage, lowest z and highest z of the roof, away from its outline."""
    columns = int((bounds[2] - bounds[0]) / PATCH) + 1
    rows = int((bounds[3] - bounds[1]) / PATCH) + 1
    width, depth = (bounds[2] - bounds[0]) / columns, (bounds[3] - bounds[1]) / rows
    top = np.full((rows + 1, columns + 1), -np.inf)
    band = np.empty((len(edges), 6))
    every = edges_between(edges, -np.inf, np.inf, band)
    low, high = np.inf, -np.inf
    for k in range(count):
        x, y, z = xyz[found[k], 0], xyz[found[k], 1], xyz[found[k], 2]
        row, column = int((y - bounds[1]) / depth), int((x - bounds[0]) / width)
        if z > top[row, column] and not is_within(band, every, x, y, INSET):
            top[row, column], high = z, max(high, z)
    for k in range(count):
        x, y, z = xyz[found[k], 0], xyz[found[k], 1], xyz[found[k], 2]
        if z >= low:
            continue
        above = top[int((y - bounds[1]) / depth), int((x - bounds[0]) / width)]
        if z > above - WALL_DROP and not is_within(band, every, x, y, INSET):
            low = z
    patches = covered = 0
    for row in range(rows):
        y = bounds[1] + (row + 0.5) * depth
        near = edges_between(edges, y - INSET, y + INSET, band)
        for column in range(columns):
            x = bounds[0] + (column + 0.5) * width
            if is_inside(band, near, x, y) and not is_within(band, near, x, y, INSET):
                patches += 1
                covered += top[row, column] > -np.inf
    # A footprint too thin for any patch is covered by any point.
    return (covered / patches if patches else min(count, 1.0)), low, high
