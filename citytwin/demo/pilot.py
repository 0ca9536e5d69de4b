"""The pilot case of Xue, Chen and Lu (2019) as a simulated aerial scan: 12 cars in a car park.

It is synthetic by design: the cars' shapes were chosen so that a cut at 10 cm gives the paper's
three groups. It shows that the method runs as described, and says nothing of its accuracy.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from citytwin.demo.cars import CATALOGUE, SHORT, TALL, UNLISTED_SHORT, UNLISTED_SUV, Car, car_mesh
from citytwin.demo.scan import as_las
from citytwin.demo.town import ORIGIN, ground_level
from ml.objects.visible import first_hits

SCAN, MESHES, ATTRIBUTES, TRUTH = "car_park.laz", "cars", "cars.csv", "parked_cars.csv"
CORNER = (ORIGIN[0] + 20, ORIGIN[1] - 40)  # south of the town
SIZE = np.array([24.0, 15.8])  # m
SPACING = 0.0568  # m between pulses
NOISE = 0.015  # m
LOST_ON_GLASS = 0.35
BAYS_A_ROW = 6
PARKED = (
    *(("short", car) for car in (*SHORT, UNLISTED_SHORT)),
    *(("tall", car) for car in TALL),
    ("suv", UNLISTED_SUV),
)


def write_pilot(folder: Path, seed: int = 0, origin: tuple[float, float] = CORNER) -> pd.DataFrame:
    """Write the scan, 20 meshes and their attributes. `origin` is the south-west corner.

    Returns the truth, west to east: each car's kind, model (None if it has no mesh), the x, y and
    z of the middle of its base, heading (degrees anticlockwise from east) and size.
    """
    (folder / MESHES).mkdir(parents=True, exist_ok=True)
    for car in CATALOGUE:
        car_mesh(car)[0].export(folder / MESHES / f"{car.model}.obj", digits=4, header=None)
    attributes = [(car.model, car.brand, car.style) for car in CATALOGUE]
    table = pd.DataFrame(attributes, columns=["model", "brand", "class"])
    table.to_csv(folder / ATTRIBUTES, index=False)

    random = np.random.default_rng(seed)
    corner = np.array(origin)
    truth = _park(corner, random)
    x, y, z = _scan(truth, corner, random).T
    as_las(x, y, z, np.zeros(len(x), dtype=np.uint8), random, corner).write(folder / SCAN)
    truth = truth.sort_values("x", ignore_index=True)
    truth.to_csv(folder / TRUTH, index=False)
    return truth


def _park(corner: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    """Two rows of bays, slanted differently. Some cars have backed in, and none is quite true."""
    row, bay = np.divmod(random.permutation(len(PARKED)), BAYS_A_ROW)
    places = np.column_stack([3 + 3.6 * bay, 3.9 + 7.8 * row])
    x, y = (corner + places + random.uniform(-1, 1, places.shape) * [0.1, 0.4]).T
    slant = 90 + random.uniform(-20, 20, 2)[row] + random.uniform(-5, 5, len(row))
    truth = pd.DataFrame(
        {
            "kind": [kind for kind, _ in PARKED],
            "model": pd.Series([car.model or None for _, car in PARKED], dtype=object),
            "x": x,
            "y": y,
            "z": _tarmac(x, y, corner),
            "heading": slant + 180 * random.integers(0, 2, len(row)),
        }
    )
    truth[["length", "width", "height"]] = [(c.length, c.width, c.height) for _, c in PARKED]
    return truth.round(3)


def _tarmac(x: np.ndarray, y: np.ndarray, corner: np.ndarray) -> np.ndarray:
    """A plane with a fall for the rain."""
    level = ground_level(*np.array(CORNER))
    return level + 0.015 * (x - corner[0]) + 0.01 * (y - corner[1])


def _scan(truth: pd.DataFrame, corner: np.ndarray, random: np.random.Generator) -> np.ndarray:
    cells = np.moveaxis(np.indices(tuple((SIZE / SPACING).astype(int))), 0, -1)
    rays = corner + SPACING * (cells + random.random(cells.shape))
    z = _tarmac(rays[..., 0], rays[..., 1], corner)
    returned = np.ones(z.shape, dtype=bool)
    for (_, car), pose in zip(PARKED, truth[["x", "y", "heading"]].to_numpy(), strict=True):
        top, on_glass = _hits(car, pose, rays, corner)
        z = np.maximum(z, top)
        returned[on_glass] = random.random(on_glass.sum()) > LOST_ON_GLASS
    points = np.column_stack([rays[returned], z[returned]])
    return points + random.normal(0, NOISE, points.shape)


def _hits(
    car: Car, pose: np.ndarray, rays: np.ndarray, corner: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The altitude at which each ray meets the parked car, and whether it meets glass."""
    mesh, glass = car_mesh(car)
    along, across, up = mesh.vertices.T
    turned = (along + 1j * across) * np.exp(1j * np.radians(pose[2]))
    x, y = pose[0] + turned.real, pose[1] + turned.imag
    vertices = np.column_stack([x, y, up + _tarmac(x, y, corner)])
    top, face = first_hits(vertices, mesh.faces, rays, corner, SPACING)
    return top, (face >= 0) & glass[face]
