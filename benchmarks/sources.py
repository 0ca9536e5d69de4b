"""Demolished and unregistered buildings on real scans: errors planted in the footprints."""

from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import laspy
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from benchmarks.ground import FOOTPRINTS, tiles_in
from benchmarks.inputs import needed_samples
from citytwin import Twin

PLANTED, SEEDS = 10, 5
SMALLEST_REMOVED = 40  # m²
FALSE_SIZE = (6, 8)  # m
# The class that each of the file's is given.
CLASSES = {
    "as published": np.arange(256),
    "ground only": np.where(np.arange(256) == 2, 2, 1),
    "unclassified": np.ones(256, dtype=int),
}


class Sample:
    """A town's footprints, and a warehouse that holds its scan."""

    def __init__(self, folder: Path, scratch: Path, classes: str = "as published") -> None:
        self.shapes = gpd.read_file(folder / FOOTPRINTS[folder.name][0]).force_2d().to_numpy()
        self.twin = Twin(scratch / "twin.duckdb")
        tiles = [laspy.read(path) for path in tiles_in(folder)]
        self.xy = np.concatenate([tile.xyz[:, :2] for tile in tiles])
        self.classes = np.concatenate([np.array(tile.classification) for tile in tiles])
        self.points = KDTree(self.xy, balanced_tree=False, compact_nodes=False)
        paths = [scratch / f"{number}.las" for number in range(len(tiles))]
        for tile, path in zip(tiles, paths, strict=True):
            tile.classification = CLASSES[classes][np.array(tile.classification)]
            tile.write(path)
        self.twin.load("points", paths, crs=28992)

    def flags(self, shapes: np.ndarray) -> pd.DataFrame:
        """The flags with these footprints, whose ids are their positions."""
        path = self.twin.path.with_name("footprints.parquet")
        gpd.GeoDataFrame({"id": range(len(shapes))}, geometry=shapes, crs=28992).to_parquet(path)
        self.twin.load("buildings", path, replace=True)
        self.twin.build("floors")
        return self.twin.sql("""
            FROM record_flags WHERE kind IN ('demolished', 'unregistered') AND status <> 'resolved'
        """)

    def trial(self, seed: int) -> dict[str, int]:
        random = np.random.default_rng(seed)
        removed = self._standing(random)
        kept, false = np.delete(self.shapes, removed), self._on_open_ground(random)
        flags = self.flags(np.concatenate([false, kept]))
        bare = flags[flags["kind"] == "demolished"]["building_id"].astype(int)
        roofs = flags[flags["kind"] == "unregistered"]["geom"].to_numpy()
        gone = self.shapes[removed]
        shared = shapely.area(shapely.intersection(gone[:, None], roofs))
        return {
            "removed found": int((shared.sum(axis=1) > shapely.area(gone) / 2).sum()),
            "false found": int((bare < PLANTED).sum()),
            "other flags": int((bare >= PLANTED).sum() + (shared.sum(axis=0) < 10).sum()),
        }

    def _classes_in(self, shape: shapely.Geometry) -> np.ndarray:
        centre = shapely.minimum_bounding_circle(shape).centroid.coords[0]
        near = self.points.query_ball_point(centre, shapely.minimum_bounding_radius(shape))
        return self.classes[near][shapely.contains_xy(shape, *self.xy[near].T)]

    def _standing(self, random: np.random.Generator) -> list[int]:
        """Any that the publisher's classes show as a building, at the area's edge too."""
        chosen = []
        for at in random.permutation(np.flatnonzero(shapely.area(self.shapes) > SMALLEST_REMOVED)):
            if (self._classes_in(self.shapes[at]) == 6).sum() > 4 * self.shapes[at].area:
                chosen.append(at)
            if len(chosen) == PLANTED:
                break
        return chosen

    def _on_open_ground(self, random: np.random.Generator) -> np.ndarray:
        """Rectangles at any angle, where the publisher classed four in five points as ground.

        Water returns no points, so each part of the rectangle must have some.
        """
        false: list[shapely.Geometry] = []
        while len(false) < PLANTED:
            x, y = self.xy[random.integers(len(self.xy))]
            upright = shapely.box(x, y, x + FALSE_SIZE[0], y + FALSE_SIZE[1])
            shape = shapely.affinity.rotate(upright, random.uniform(0, 180))
            ground = self._classes_in(shape) == 2
            rim = shapely.get_coordinates(shapely.segmentize(shape, 1))
            is_open = self.points.query(rim)[0].max() < 1 and ground.mean() > 0.8
            if is_open and not shapely.intersects(shape, [*self.shapes, *false]).any():
                false.append(shape)
        return np.array(false)


def main() -> None:
    for name in FOOTPRINTS:
        for classes in CLASSES:
            with TemporaryDirectory() as scratch:
                sample = Sample(needed_samples() / "buildings" / name, Path(scratch), classes)
                untouched = sample.flags(sample.shapes)["kind"].value_counts().to_dict()
                trials = pd.DataFrame([sample.trial(seed) for seed in range(SEEDS)])
            print(f"{name}, {classes}. Untouched: {untouched}. Of {PLANTED}, for each seed:")
            print(trials.T.to_string(header=False), flush=True)


if __name__ == "__main__":
    main()
