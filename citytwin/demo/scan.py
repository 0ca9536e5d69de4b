"""A simulated aerial scan of the synthetic town: classified, with trees over roofs and noise."""

from pathlib import Path

import laspy
import numpy as np
import pyproj
import shapely

from citytwin.demo.town import CRS, ORIGIN, Building, ground_level

OTHER, GROUND, TREE, BUILDING, LOW_NOISE, HIGH_NOISE = 1, 2, 5, 6, 7, 18
SQUARE_METRES_A_TREE = 900
FLOWN = 3.3e8  # adjusted GPS seconds: March 2022


def write_scan(
    town: list[Building], folder: Path, side: float, tiles_across: int, density: float
) -> None:
    """Square tiles that cut through buildings, as real ones do."""
    folder.mkdir(exist_ok=True)
    index = shapely.STRtree([building.shape for building in town])
    size = side / tiles_across
    for row, column in np.ndindex(tiles_across, tiles_across):
        corner = ORIGIN + size * np.array([column, row])
        under = [town[i] for i in index.query(shapely.box(*corner, *(corner + size)))]
        tile = _tile(under, corner, size, density, np.random.default_rng([row, column]))
        tile.write(folder / f"tile_{column}_{row}.laz")


def _tile(
    town: list[Building],
    corner: np.ndarray,
    size: float,
    density: float,
    random: np.random.Generator,
) -> laspy.LasData:
    across = round(size * density**0.5)
    rows, columns = np.mgrid[:across, :across]
    x = corner[0] + (columns + random.random(rows.shape)) * size / across
    y = corner[1] + (rows + random.random(rows.shape)) * size / across
    z, classes = ground_level(x, y), np.full(x.shape, GROUND, dtype=np.uint8)

    def window(west: float, south: float, east: float, north: float) -> tuple[slice, slice]:
        low = np.maximum((np.array([west, south]) - corner) * across / size, 0).astype(int)
        high = np.maximum((np.array([east, north]) - corner) * across / size + 1, 0).astype(int)
        return slice(low[1], high[1]), slice(low[0], high[0])

    for building in town:
        part = window(*building.shape.bounds)
        inside = shapely.contains_xy(building.shape, x[part], y[part])
        z[part][inside] = roof_level(building, x[part][inside], y[part][inside])
        classes[part][inside] = OTHER if building.use == "lorry" else BUILDING

    for east, north in corner + size * random.random((int(size**2 / SQUARE_METRES_A_TREE), 2)):
        radius = random.uniform(2.5, 5)
        part = window(east - radius, north - radius, east + radius, north + radius)
        crown = (
            ground_level(x[part], y[part])
            + random.uniform(10, 18)
            - 4 * random.random(z[part].shape)
        )
        hit = (np.hypot(x[part] - east, y[part] - north) < radius) & (crown > z[part])
        hit &= random.random(hit.shape) < 0.7  # the other pulses get through
        z[part][hit], classes[part][hit] = crown[hit], TREE

    for noise, offset in ((LOW_NOISE, -15), (HIGH_NOISE, 80)):
        hit = random.random(z.shape) < 2e-4
        z[hit], classes[hit] = z[hit] + offset, noise
    z += random.normal(0, 0.03, z.shape)
    return as_las(x.ravel(), y.ravel(), z.ravel(), classes.ravel(), random)


def roof_level(building: Building, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    centre = building.shape.centroid
    across = (y - centre.y) * np.cos(building.turn) - (x - centre.x) * np.sin(building.turn)
    gable = building.rise * np.maximum(1 - np.abs(across) / (building.depth / 2), 0)
    return ground_level(centre.x, centre.y) + building.eave + gable


def as_las(
    x: np.ndarray,
    y: np.ndarray,
    z: np.ndarray,
    classes: np.ndarray,
    random: np.random.Generator,
    origin: np.ndarray = ORIGIN,
) -> laspy.LasData:
    header = laspy.LasHeader(version="1.4", point_format=6)
    header.scales, header.offsets = np.full(3, 0.001), np.array([*origin, 0])
    header.global_encoding.gps_time_type = laspy.header.GpsTimeType.STANDARD
    header.add_crs(pyproj.CRS(CRS))
    header.generating_software = "citytwin demo (synthetic)"
    scan = laspy.LasData(header)
    scan.x, scan.y, scan.z, scan.classification = x, y, z, classes
    scan.return_number = np.ones(len(x), dtype=np.uint8)
    scan.number_of_returns = 1 + (classes == TREE).astype(np.uint8)
    scan.intensity = random.integers(100, 400, len(x))
    scan.gps_time = FLOWN + np.arange(len(x)) * 2e-6
    return scan
