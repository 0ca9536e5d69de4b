"""A synthetic town whose truth is known. The demo is a small one; benchmarks scale it up."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely

CRS = "EPSG:28992"
ORIGIN = np.array([150_000.0, 520_000.0])  # open water, so that it is taken for no real place
BLOCK = 80.0  # m, streets included
STREETS = ("Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Oak", "Poplar", "Willow")


@dataclass
class Building:
    shape: shapely.Polygon  # in its block's frame, until the town is laid out
    floors: int
    eave: float  # m above the ground
    rise: float  # m from the eave to the ridge; 0 is a flat roof
    use: str
    units: int
    year: int
    address: str = ""
    building_id: str = ""
    turn: float = 0.0  # radians from east to the ridge's direction
    depth: float = 1.0  # m across the ridge


def ground_level(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A hillside, rising 4% to the east, with a swell."""
    return 5 + 0.04 * (x - ORIGIN[0]) + 1.5 * np.sin((y - ORIGIN[1]) / 60)


def make_town(blocks_across: int, seed: int = 0) -> list[Building]:
    """A square of blocks, each with about 16 buildings."""
    random = np.random.default_rng(seed)
    plan = (_terraces, _houses, _terraces, _flats, _houses, _courtyard, _terraces, _works, _houses)
    town: list[Building] = []
    for block in range(blocks_across**2):
        row, column = divmod(block, blocks_across)
        centre = ORIGIN + BLOCK * np.array([column + 0.5, row + 0.5])
        turn = random.uniform(-0.15, 0.15)
        rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
        buildings = list(plan[(block + row) % len(plan)](random, int(random.integers(1900, 2020))))
        shapes = np.array([building.shape for building in buildings])
        corners = shapely.get_coordinates(shapes) @ rotation + centre
        placed = shapely.set_coordinates(shapes.copy(), corners.round(3))
        for number, (building, shape) in enumerate(zip(buildings, placed, strict=True), 1):
            building.shape, building.turn = shape, turn
            building.building_id = f"0999100{len(town) + 1:09d}"
            building.address = f"{100 * column + number} {STREETS[row % len(STREETS)]} Street"
            town.append(building)
    return town


def _storey(random: np.random.Generator, year: int) -> float:
    """Old buildings have taller storeys, which is what misleads the height rule."""
    return float(np.interp(year, [1900, 1965, 2020], [3.5, 2.75, 2.95]) + random.normal(0, 0.06))


def _house(x: float, y: float, width: float, depth: float, bay: float) -> shapely.Polygon:
    """A rectangle, with a bay window in its south wall if `bay` is over 0."""
    front = [(x + 1, y), (x + 1.5, y - bay), (x + 3, y - bay), (x + 3.5, y)] if bay else []
    return shapely.Polygon([(x, y), *front, (x + width, y), (x + width, y + depth), (x, y + depth)])


def _terraces(random: np.random.Generator, year: int) -> Iterator[Building]:
    for y in (-30, -5, 20):
        floors, storey = int(random.integers(2, 5)), _storey(random, year)
        rise, bay = random.choice([0, 2.5, 3.5]), random.choice([0, 0.8])
        for x in -30 + 6.0 * np.arange(10):
            own = floors + (random.random() < 0.1)  # a floor added later
            shape = _house(x, y, 6, 10, bay)
            yield Building(shape, own, own * storey + 0.3, rise, "residential", 1, year, depth=10)


def _houses(random: np.random.Generator, year: int) -> Iterator[Building]:
    for x in (-30, -14, 2, 18):
        for y in (-30, -8, 14):
            built, floors = year + int(random.integers(0, 6)), int(random.integers(1, 4))
            width, depth = random.uniform(7, 11, 2)
            shape = _house(x, y, width, depth, random.choice([0, 0.8]))
            eave, rise = floors * _storey(random, built) + 0.3, random.uniform(2, 4)
            yield Building(shape, floors, eave, rise, "residential", 1, built, depth=depth)
            if random.random() < 0.5:
                yield Building(shapely.box(x, y + 14, x + 3, y + 17), 1, 2.4, 0, "shed", 0, built)


def _flats(random: np.random.Generator, year: int) -> Iterator[Building]:
    for x in (-30, 4):
        for y in (-30, -7, 16):
            floors = int(random.choice([4, 5, 6, 7, 8, 10, 12, 15]))
            shops = random.random() < 0.4  # which are half as tall again
            eave = (floors + 0.5 * shops) * _storey(random, year) + 0.5
            use = "residential,retail" if shops else "residential"
            units = floors * int(random.integers(2, 6))
            yield Building(shapely.box(x, y, x + 26, y + 13), floors, eave, 0, use, units, year)


def _courtyard(random: np.random.Generator, year: int) -> Iterator[Building]:
    for x in (-31, 1):
        for y in (-31, 1):
            floors = int(random.integers(3, 7))
            ring = shapely.box(x, y, x + 30, y + 30) - shapely.box(x + 8, y + 8, x + 22, y + 22)
            eave = floors * _storey(random, year) + 0.5
            yield Building(ring, floors, eave, 0, "residential", floors * 6, year)


def _works(random: np.random.Generator, year: int) -> Iterator[Building]:
    """Halls and a chimney: tall, and rightly recorded as one floor."""
    for y in (-30, -8, 14):
        hall = shapely.box(-30, y, 15, y + 16)
        yield Building(hall, 1, random.uniform(6, 14), 0, "industrial", 1, year)
    chimney = shapely.Point(25, 0).buffer(2.5, quad_segs=4)
    yield Building(chimney, 1, random.uniform(35, 60), 0, "industrial", 0, year)
