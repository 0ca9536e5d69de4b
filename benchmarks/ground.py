"""The ground filter on real scans with their classes wiped, through load and the build step."""

import time
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy
import numpy as np
import pandas as pd

import citytwin
from benchmarks.inputs import needed_samples
from transforms import ground
from transforms.step import start_build
from warehouse.connection import transaction
from warehouse.points import GROUND_CLASS

FOOTPRINTS = {
    "delft": ("bgt_pand.sqlite", {"id": "lokaalid"}),
    "amsterdam": ("pandactueelbestaand.gpkg", {}),
}
# Points that share a place share the filter's verdict, so each of the file's is counted once.
VERDICTS = f"""
    SELECT classification = {GROUND_CLASS} AS truth, found
    FROM reference.points JOIN (
        SELECT DISTINCT x, y, z, classification = {GROUND_CLASS} AS found FROM filtered_points
    ) USING (x, y, z)
"""


def tiles_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.laz") if path.stat().st_size)


def wiped(tiles: Iterable[Path], folder: Path) -> list[Path]:
    copies = []
    for tile in tiles:
        scan = laspy.read(tile)
        scan.classification[:] = 1
        copies.append(folder / f"{tile.stem}.las")
        scan.write(copies[-1])
    return copies


def errors(tiles: list[Path]) -> dict[str, float]:
    """Percentages against the files' own ground class, and the speed of the step."""
    with TemporaryDirectory() as scratch:
        reference, ours = Path(scratch, "reference.duckdb"), Path(scratch, "ours.duckdb")
        citytwin.open(reference).load("points", tiles, crs="local")
        citytwin.open(ours).load("points", wiped(tiles, Path(scratch)), crs="local")
        with transaction(ours) as con, start_build(con, lambda *_: None) as build:
            start = time.perf_counter()
            ground.run(build)
            seconds = time.perf_counter() - start
            con.execute(f"ATTACH '{reference}' AS reference (READ_ONLY)")
            truth, found = con.sql(VERDICTS).fetchnumpy().values()
    return {
        "total": 100 * np.mean(truth != found),
        "ground missed": 100 * np.mean(~found[truth]),
        "objects taken": 100 * np.mean(found[~truth]),
        "M points/s": len(truth) / seconds / 1e6,
    }


def isprs_errors(root: Path) -> pd.DataFrame:
    return pd.DataFrame({tile.stem: errors([tile]) for tile in tiles_in(root / "points/isprs")}).T


def height_gaps(folder: Path) -> pd.DataFrame:
    """Wiped less classified, for each building that the classified scan measures."""
    footprints, mapping = FOOTPRINTS[folder.name]
    heights = []
    with TemporaryDirectory() as scratch:
        for number, tiles in enumerate([tiles_in(folder), wiped(tiles_in(folder), Path(scratch))]):
            twin = citytwin.open(Path(scratch, f"{number}.duckdb"))
            twin.load("buildings", folder / footprints, map=mapping)
            twin.load("points", tiles, crs=28992)
            twin.build("floors")
            query = "SELECT building_id, ground_z, height_p70 FROM scan_heights"
            heights.append(twin.sql(query).set_index("building_id"))
    classified = heights[0].dropna()
    return heights[1].reindex(classified.index) - classified


def main() -> None:
    table = isprs_errors(needed_samples())
    table.loc["ISPRS mean"] = table.mean()
    for folder in ("points/montpellier", "buildings/delft", "buildings/amsterdam"):
        table.loc[Path(folder).name] = errors(tiles_in(needed_samples() / folder))
    print(table.round(2))
    for name in FOOTPRINTS:
        gaps = height_gaps(needed_samples() / "buildings" / name).abs()
        print(f"{name}: {gaps['height_p70'].count()} of {len(gaps)} buildings keep a height")
        for column, gap in gaps.items():
            print(f"  {column}: median gap {gap.median():.3f} m, {(gap < 0.5).sum()} within 0.5 m")


if __name__ == "__main__":
    main()
