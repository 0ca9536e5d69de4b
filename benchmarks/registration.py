"""All pairs of street objects, unpruned, beside small_gicp at the same mean RMSE.

Both run on one thread, and preparation counts. The peer's setting is the cheapest that keeps up on
a sample of the pairs; that search is not timed.
"""

import time
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial.transform import Rotation
from threadpoolctl import threadpool_limits

import citytwin
from benchmarks import registration_peer as peer
from benchmarks.inputs import samples
from benchmarks.registration_peer import ALL, Round, Setting
from citytwin.demo.cars import CATALOGUE, car_mesh
from ml.objects.pairs import compare_pairs
from ml.objects.visible import first_hits

OBJECTS = 100
CAR_POINTS = 2000
CAR_NOISE = 0.015  # m
WITHIN = 0.0005  # m of our mean RMSE

MANY_STARTS = ["citytwin's", "axes, shifts", "flips, shifts"]
FOR_OBJECTS = peer.coarse_to_fine(
    MANY_STARTS,
    firsts=[(32, 4), (32, 10), (64, 8)],
    seconds=[(3, 256), (8, 128), (16, 64)],
    lasts=[Round(1, ALL, ALL, 60, 1e-3), Round(3, ALL, ALL, 60, 3e-3)],
) + peer.multi_starts(MANY_STARTS)
FOR_CARS = peer.coarse_to_fine(
    ["headings", "flips", "headings, shifts"],
    firsts=[(32, 4), (64, 10)],
    seconds=[(1, 256), (2, 128), (2, 256), (4, 256)],
    lasts=[
        Round(1, 512, ALL, 30, 2e-3),
        Round(1, 1024, ALL, 30, 2e-3),
        Round(1, ALL, ALL, 2, 5e-3),
        Round(1, ALL, ALL, 60, 5e-3),
        Round(1, ALL, ALL, 60, 1e-3),
        Round(2, ALL, ALL, 60, 2e-3),
    ],
)


def real_objects(folder: Path) -> list[np.ndarray]:
    """A random draw from what a build finds in a scan."""
    with TemporaryDirectory() as scratch:
        twin = citytwin.open(Path(scratch, "twin.duckdb"))
        twin.load("points", *sorted(folder.glob("*.laz")))
        twin.build("objects")
        points = twin.sql("SELECT object_id, x, y, z FROM object_points ORDER BY ALL")
    clouds = [rows[["x", "y", "z"]].to_numpy(float) for _, rows in points.groupby("object_id")]
    return [clouds[each] for each in np.random.default_rng(0).permutation(len(clouds))[:OBJECTS]]


def simulated_cars() -> list[np.ndarray]:
    """Each of the demo's models, scanned twice from above at any heading."""
    random, clouds = np.random.default_rng(0), []
    for car in 2 * CATALOGUE:
        mesh = car_mesh(car)[0]
        spacing = np.sqrt(mesh.extents[0] * mesh.extents[1] / CAR_POINTS)
        vertices = Rotation.from_rotvec([0, 0, random.uniform(0, 7)]).apply(np.array(mesh.vertices))
        corner = vertices[:, :2].min(axis=0)
        cells = np.ceil(np.ptp(vertices[:, :2], axis=0) / spacing).astype(int)
        places = np.moveaxis(np.indices(cells), 0, -1) + random.random((*cells, 2))
        rays = corner + spacing * places
        z, face = first_hits(vertices, mesh.faces, rays, corner, spacing)
        points = np.column_stack([rays[face >= 0], z[face >= 0]])
        clouds.append(points + random.normal(0, CAR_NOISE, points.shape))
    return clouds


def cheapest(
    clouds: list[np.ndarray], pairs: np.ndarray, ours: np.ndarray, settings: list[Setting]
) -> Setting | None:
    """A setting is dropped once it is slower than the best, or too far behind to catch up."""
    best, least = None, inf
    allowed = WITHIN * len(pairs)
    for setting in settings:
        start, behind = time.process_time(), 0.0
        for theirs, mine in zip(peer.compare_pairs(clouds, pairs, setting), ours, strict=True):
            behind += theirs - mine
            seconds = time.process_time() - start
            if seconds > least or behind > 1.5 * allowed:
                break
        if seconds < least and behind <= allowed:
            best, least = setting, seconds
    return best


def compare(name: str, clouds: list[np.ndarray], settings: list[Setting], trials: int) -> None:
    pairs = np.column_stack(np.triu_indices(len(clouds), 1))
    sizes = [len(cloud) for cloud in clouds]
    print(f"{name}: {len(clouds)} of {min(sizes)} to {max(sizes)} points, {len(pairs)} pairs")
    compare_pairs(clouds, pairs[:1])  # loads the compiled code
    start = time.process_time()
    ours = compare_pairs(clouds, pairs)[0]
    our_seconds = time.process_time() - start
    print(f"  citytwin   {our_seconds:6.2f} s, mean RMSE {1000 * ours.mean():.2f} mm")

    rows = np.random.default_rng(0).permutation(len(pairs))[:trials]
    setting = cheapest(clouds, pairs[rows], ours[rows], settings)
    if setting is None:
        print(f"  small_gicp reaches that RMSE with none of {len(settings)} settings")
        return
    start = time.process_time()
    theirs = np.fromiter(peer.compare_pairs(clouds, pairs, setting), float)
    seconds, behind = time.process_time() - start, (theirs - ours).mean()
    print(f"  small_gicp {seconds:6.2f} s, mean RMSE {1000 * theirs.mean():.2f} mm")
    print(f"    the cheapest of {len(settings)} settings, {setting}")
    if abs(behind) > WITHIN:
        verdict = "falls short of" if behind > 0 else "beats"
        print(f"    over all pairs it {verdict} our RMSE by {1000 * abs(behind):.2f} mm")
    print(f"  {seconds / our_seconds:.1f}x")


def main() -> None:
    folder = samples()
    objects = real_objects(folder / "points/montpellier") if folder else None
    with threadpool_limits(1):
        if objects:
            compare("Montpellier's objects", objects, FOR_OBJECTS, trials=150)
        else:
            print("Set CITYTWIN_SAMPLES to compare real objects.")
        compare("Simulated dense cars", simulated_cars(), FOR_CARS, trials=50)


if __name__ == "__main__":
    main()
