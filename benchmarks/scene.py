"""Street objects at size: 5,000 mixed ones, from the scan to their groups."""

from pathlib import Path

import laspy
import numpy as np

import citytwin
from benchmarks import inputs
from benchmarks.timing import measure

OBJECTS = 5000
FIELDS = ("x", "y", "z", "classification", "return_number", "number_of_returns")


def montpellier(copies: int) -> Path:
    """Each copy is turned and thinned in its own way, so that no two objects are the same."""
    tiles = sorted((inputs.needed_samples() / "points/montpellier").glob("*.laz"))

    def write(folder: Path) -> None:
        scans, random = [laspy.read(path) for path in tiles], np.random.default_rng(0)
        fields = {name: np.concatenate([scan[name] for scan in scans]) for name in FIELDS}
        xy = fields.pop("x") + 1j * fields.pop("y")
        for copy in range(copies):
            kept = random.random(len(xy)) < 0.9
            turned = (xy[kept] - xy.mean()) * np.exp(2j * np.pi * random.random())
            moved = turned + xy.mean() + 250 * complex(*divmod(copy, 4))
            scan = laspy.create(point_format=6, file_version="1.4")
            scan.x, scan.y = moved.real, moved.imag
            for name, values in fields.items():
                setattr(scan, name, values[kept])
            scan.write(folder / f"{copy}.laz")

    return inputs.cached(f"montpellier_{copies}", write)


def build_objects(folder: Path) -> None:
    (folder / "twin.duckdb").unlink(missing_ok=True)
    twin = citytwin.open(folder / "twin.duckdb")
    twin.load("points", folder, crs="EPSG:2154")
    twin.build("objects")


def cut_again(folder: Path) -> None:
    citytwin.open(folder / "twin.duckdb").build("objects", threshold=0.2)


def counts(folder: Path) -> tuple[int, int]:
    query = "SELECT (SELECT count(*) FROM objects), count(*) FROM object_distances"
    return tuple(citytwin.open(folder / "twin.duckdb").sql(query).iloc[0])


def main() -> None:
    build_objects(montpellier(1))
    folder = montpellier(int(1.03 * OBJECTS / counts(montpellier(1))[0]) + 1)
    whole, cut = measure(build_objects, folder, 1), measure(cut_again, folder, 1)
    objects, compared = counts(folder)
    share = compared / (objects * (objects - 1) / 2)
    print(f"{objects:,} objects, {share:.0%} of their pairs compared: {whole}; cut again: {cut}")


if __name__ == "__main__":
    main()
