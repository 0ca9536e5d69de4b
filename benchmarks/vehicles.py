"""How many of the vehicles listed for the Montpellier sample are found as street objects.

python -m benchmarks.vehicles
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely

import citytwin
from benchmarks import inputs
from ml.objects.segment import OBJECT, Table, find_objects

SHORTEST, LONGEST, WIDEST, OFF_CENTRE = 3.0, 6.5, 2.8, 1.0  # m
NO_FOOTPRINTS = np.empty(0, dtype=object)


def listed_vehicles(samples: Path) -> np.ndarray:
    """Their centres, which are model-labelled from height plots."""
    return np.loadtxt(samples / "points/montpellier/vehicles.csv", delimiter=",", skiprows=1)


def is_car_sized(length: np.ndarray, width: np.ndarray) -> np.ndarray:
    return (length >= SHORTEST) & (length <= LONGEST) & (width <= WIDEST)


def found_rows(shapes: Table, vehicles: np.ndarray) -> np.ndarray:
    """For each vehicle that is found, the car-sized shape whose rectangle is centred on it."""
    rows = np.flatnonzero(is_car_sized(shapes["length"], shapes["width"]))
    if not len(rows):
        return rows
    centres = shapely.centroid(shapely.oriented_envelope(shapes["outline"][rows]))
    apart = np.linalg.norm(vehicles[:, None] - shapely.get_coordinates(centres), axis=2)
    return rows[apart.argmin(axis=1)[apart.min(axis=1) <= OFF_CENTRE]]


def found_vehicles(twin: citytwin.Twin, vehicles: np.ndarray) -> list[int]:
    """The object_id of each vehicle that is found, in a warehouse whose objects are built."""
    query = "SELECT object_id, length, width, ST_AsText(geom) AS outline FROM object_shapes"
    shapes = _columns(twin, query)
    shapes["outline"] = shapely.from_wkt(shapes["outline"])
    return shapes["object_id"][found_rows(shapes, vehicles)].tolist()


def share_among_their_like(twin: citytwin.Twin, found: list[int]) -> float:
    """Of these objects, the share in a group of two or more that is mostly car-sized."""
    objects = twin.sql("FROM objects").set_index("object_id")
    cars = is_car_sized(objects["length"], objects["width"]).groupby(objects["group_id"])
    return float(((cars.transform("mean") > 0.5) & (cars.transform("size") > 1))[found].mean())


def disturbed(
    points: Table, vehicles: np.ndarray, seed: int, share: float
) -> tuple[Table, np.ndarray]:
    """The scan and its vehicles turned and shifted at random, with a share of the points."""
    random = np.random.default_rng(seed)
    turn, shift = np.exp(2j * np.pi * random.random()), complex(*random.uniform(0, 1000, 2))
    kept = random.random(len(points["x"])) < share
    points = {name: values[kept] for name, values in points.items()}
    scan = (points["x"] + 1j * points["y"]) * turn + shift
    listed = (vehicles[:, 0] + 1j * vehicles[:, 1]) * turn + shift
    return points | {"x": scan.real, "y": scan.imag}, np.column_stack([listed.real, listed.imag])


def count_found(points: Table, vehicles: np.ndarray) -> int:
    patches = find_objects(points, NO_FOOTPRINTS)
    assert patches is not None
    kept = patches.shapes["verdict"] == OBJECT
    return len(found_rows({name: v[kept] for name, v in patches.shapes.items()}, vehicles))


def scan_points(twin: citytwin.Twin) -> Table:
    xyz = "x::DOUBLE AS x, y::DOUBLE AS y, z::DOUBLE AS z"
    return _columns(twin, f"SELECT {xyz}, classification, last_return FROM points ORDER BY ALL")


def _columns(twin: citytwin.Twin, query: str) -> Table:
    with twin.relation(query) as relation:
        return {name: np.asarray(values) for name, values in relation.fetchnumpy().items()}


def main() -> None:
    samples = inputs.needed_samples()
    with TemporaryDirectory() as folder, citytwin.open(Path(folder) / "scan.duckdb") as twin:
        twin.load("points", *sorted((samples / "points/montpellier").glob("*.laz")))
        points, vehicles = scan_points(twin), listed_vehicles(samples)
        twin.build("objects")
        share = share_among_their_like(twin, found_vehicles(twin, vehicles))
    print(f"{share:.0%} of the vehicles found are in groups of mostly car-sized objects")
    bare = points | {"classification": np.where(points["classification"] == 2, 2, 1)}
    single = bare | {"last_return": np.ones_like(points["last_return"])}
    print(f"Vehicles found, of {len(vehicles)}")
    scans = {"as published": points, "only ground classed": bare, "and no return numbers": single}
    for name, scan in scans.items():
        found, start = count_found(scan, vehicles), time.process_time()
        count_found(scan, vehicles)
        speed = len(scan["x"]) / (time.process_time() - start) / 1e6
        print(f"{name}: {found}, at {speed:.1f} M points a second of CPU")
    for share in (1.0, 0.75, 0.5, 0.3):
        counts = [count_found(*disturbed(points, vehicles, seed, share)) for seed in range(10)]
        print(f"turned and shifted 10 ways, {share:.0%} of points: {min(counts)} to {max(counts)}")


if __name__ == "__main__":
    main()
