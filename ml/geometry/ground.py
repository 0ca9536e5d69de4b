"""Tell the ground from what stands on it. docs/ground.md describes the method."""

from collections.abc import Mapping

import numpy as np
from scipy import ndimage

from ml.geometry.ground_raster import gradients, inpainted, openings, sampled, squares_of
from ml.geometry.ground_surface import Links, Surface

Points = Mapping[str, np.ndarray]

REACH = 160.0  # m around a point that may bear on its class
PIT_DEPTH, PIT_SQUARES, PIT_REACH = 1.5, 12, 10  # m, m², m
LARGEST_RADIUS = 24  # m
RIM = 3  # m added around the scan, or the top of a steep slope would look like a ridge
SLOPE = 0.15  # what an opening may take from the ground, for each metre of its radius
ROUGHNESS, SMOOTH_SLOPE, LONGEST_RUN = 0.1, 0.3, 3.0  # m, m/m, m: a step that one could walk
LEAST_GROUND = 0.3  # of a smooth patch; with less, what the openings left of it is a roof too
LEAST_CONTACT = 1 / 3  # of a terrace's border; a bridge has less
SMALLEST_TERRACE = 10  # points
WALL, WALL_SLOPE = 2.0, 0.1  # m, and m/m where the foot is hidden
WIDEST_JOINT = 5.0  # m between points of one roof
LEAST_WALLED = 0.45  # of a roof's border: in the corner of a scan, half is unseen
MOST_BUILT_ON, SMALLEST_ISLAND = 0.3, 2000  # share, m²: an island within quays is no roof
LARGEST_ROOF = 100_000  # m²
ROOF_LEVELS = 3
TIGHTEST, LOOSEST = 0.15, 0.4  # m from the terrain, in dense scans and at 1 m spacing
SLOPE_TOLERANCE = 1.25  # m more, for each m/m


def is_ground(points: Points, lowest: Points) -> np.ndarray:
    """Which points lie on the terrain.

    `lowest` holds the lowest_points up to REACH around them, and says of each whether it is
    `known` to be ground, or else whether that is `possible`.
    """
    none = np.zeros(len(points["x"]), dtype=bool)
    if not len(none) or not len(lowest["x"]):
        return none
    west, south = np.floor(lowest["x"].min()), np.floor(lowest["y"].min())
    datum = np.median(lowest["z"])
    surface = Surface(lowest["x"] - west, lowest["y"] - south, lowest["z"] - datum)
    ground = _ground_of(surface, lowest["known"], lowest["possible"])
    if not ground.any():
        return none
    terrain = _terrain(surface, ground)
    return _on_terrain(points["x"] - west, points["y"] - south, points["z"] - datum, terrain)


def _ground_of(surface: Surface, known: np.ndarray, possible: np.ndarray) -> np.ndarray:
    links = surface.links(np.ones_like(known))
    smooth = links.rise < ROUGHNESS + SMOOTH_SLOPE * np.minimum(links.run, LONGEST_RUN)
    sound = ~_pits(surface, links)
    ground = sound & ~_cut_by_openings(surface, sound)
    patch = surface.patches(links, smooth)
    ground &= (np.bincount(patch, ground) >= LEAST_GROUND * np.bincount(patch))[patch]
    ground |= _terraces(surface, links, smooth, ground, sound & ~ground)
    ground = ground & possible | known
    return ground & ~_wide_roofs(surface, ground, known) if ground.any() else ground


def _pits(surface: Surface, links: Links) -> np.ndarray:
    """Low outliers: small patches far below every larger one nearby."""
    patch = surface.patches(links, links.rise < PIT_DEPTH)
    large = (np.bincount(patch) >= PIT_SQUARES)[patch]
    floor = ndimage.minimum_filter(surface.raster(surface.z, large, np.inf), 2 * PIT_REACH + 1)
    depth = floor[surface.squares] - surface.z
    return (depth > PIT_DEPTH) & np.isfinite(depth)


def _cut_by_openings(surface: Surface, sound: np.ndarray) -> np.ndarray:
    """The simple morphological filter: an object falls away at once, and a hill bit by bit."""
    last = np.pad(inpainted(surface.raster(surface.z, sound)), RIM, mode="edge")
    cut = np.zeros(last.shape, dtype=bool)
    for radius, opened in enumerate(openings(last, LARGEST_RADIUS), 1):
        cut |= last - opened > SLOPE * radius
        last = opened
    return cut[RIM:, RIM:][surface.squares]


def _terraces(
    surface: Surface, links: Links, smooth: np.ndarray, ground: np.ndarray, cut: np.ndarray
) -> np.ndarray:
    """Openings also cut the rims of terraces and banks, which run on smoothly from the ground."""
    patch = surface.patches(links, smooth & cut[links.upper] & cut[links.lower])
    upper, lower, sizes = patch[links.upper], patch[links.lower], np.bincount(patch)
    touching = np.r_[upper[smooth & ground[links.lower]], lower[smooth & ground[links.upper]]]
    contact = np.bincount(touching, minlength=len(sizes))
    drops = np.bincount(upper[~smooth & (upper != lower)], minlength=len(sizes))
    return (
        cut & ((contact > LEAST_CONTACT * (contact + drops)) & (sizes >= SMALLEST_TERRACE))[patch]
    )


def _wide_roofs(surface: Surface, ground: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Roofs too wide or low for the openings: patches whose border is mostly a wall down."""
    links = surface.links(ground)
    wall = links.rise > np.maximum(WALL, WALL_SLOPE * links.run)
    patch = surface.patches(links, ~wall & (links.run <= WIDEST_JOINT))
    upper, lower, count = patch[links.upper], patch[links.lower], patch.max() + 1
    border = upper != lower
    upper, lower, wall = upper[border], lower[border], wall[border]

    def tally(patches: np.ndarray) -> np.ndarray:
        return np.bincount(patches, minlength=count)

    owners = links.owners
    unseen = tally(patch[np.r_[owners[0], owners[-1], owners[:, 0], owners[:, -1]]])
    below = owners[surface.squares]
    built_on, area = tally(patch[below[surface.z > surface.z[below] + WALL]]), tally(patch[below])
    island = (built_on > MOST_BUILT_ON * area) & (area > SMALLEST_ISLAND)
    may_be = ~island & (area < LARGEST_ROOF) & (tally(patch[known]) == 0)
    roof = np.zeros(count, dtype=bool)
    for _ in range(ROOF_LEVELS):  # the border with a higher roof says nothing of a lower one
        counts = ~roof[upper]
        whole = tally(upper[counts]) + tally(lower[counts]) + unseen
        walled = tally(upper[wall]) - tally(lower[wall & counts])  # a hillside has both
        roof |= may_be & (walled > LEAST_WALLED * whole)
    return roof[patch]


def _terrain(surface: Surface, ground: np.ndarray) -> np.ndarray:
    """Heights at the centres of the squares. On a slope, the lowest point lies downhill of it."""
    east, north = gradients(inpainted(surface.raster(surface.z, ground)))
    offset = east[surface.squares] * (surface.x % 1 - 0.5)
    offset += north[surface.squares] * (surface.y % 1 - 0.5)
    return inpainted(surface.raster(surface.z - offset, ground))


def _on_terrain(x: np.ndarray, y: np.ndarray, z: np.ndarray, terrain: np.ndarray) -> np.ndarray:
    height = z - sampled(terrain, x, y)
    square = squares_of(x, y)
    spacing = np.maximum(np.bincount(square), 1) ** -0.5
    tolerance = np.maximum(LOOSEST * spacing, TIGHTEST).astype(np.float32)[square]
    tolerance += sampled(SLOPE_TOLERANCE * np.hypot(*gradients(terrain)), x, y)
    # In a dense scan the lowest points lie at the bottom of the noise: measure from its middle.
    near = np.abs(height) < tolerance
    middle = np.bincount(square, height * near) / (np.bincount(square, near) + 1)
    height -= middle.astype(np.float32)[square]
    return (height < tolerance) & (height > -2 * tolerance)
