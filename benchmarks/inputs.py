"""Large inputs, written once under bench/: the synthetic town scaled up, and a sample tiled."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import geopandas as gpd
import laspy
import numpy as np
import pandas as pd

from citytwin.demo import run_demo, write_town

ROOT = Path("bench")
SPACING = 1000  # m between copies of the Amsterdam sample


def samples() -> Path | None:
    folder = os.environ.get("CITYTWIN_SAMPLES")
    return Path(folder) if folder else None


def needed_samples() -> Path:
    return samples() or sys.exit("This benchmark is on real data: set CITYTWIN_SAMPLES.")


def demo() -> Path:
    """The built demo's warehouse."""
    return cached("demo", lambda folder: run_demo(folder, say=str)) / "town.duckdb"


def town(blocks_across: int, density: float) -> Path:
    def write(folder: Path) -> None:
        write_town(folder, blocks_across, density)
        gpd.read_file(folder / "footprints.gpkg").to_parquet(folder / "footprints.parquet")

    return cached(f"town_{blocks_across}_{density}", write)


def amsterdam(copies: int, with_scan: bool) -> Path:
    source = samples() / "buildings/amsterdam"
    shifts = [SPACING * np.array(divmod(copy, 12)) for copy in range(copies)]

    def write(folder: Path) -> None:
        shapes = gpd.read_file(source / "pandactueelbestaand.gpkg").geometry.force_2d()
        moved = pd.concat([shapes.translate(*shift) for shift in shifts], ignore_index=True)
        rows = gpd.GeoDataFrame({"id": moved.index.astype(str), "units": 1}, geometry=moved)
        rows.to_parquet(folder / "footprints.parquet")
        if with_scan:
            (folder / "scan").mkdir()
            tiles = [laspy.read(path) for path in source.glob("*.laz") if path.stat().st_size > 999]
            for copy, shift in enumerate(shifts):
                scan = laspy.LasData(laspy.LasHeader(point_format=1))
                scan.header.scales = tiles[0].header.scales
                scan.header.offsets = tiles[0].header.offsets + np.append(shift, 0)
                records = np.concatenate([tile.points.array for tile in tiles])
                scan.points = laspy.ScaleAwarePointRecord(
                    records, scan.point_format, scan.header.scales, scan.header.offsets
                )
                scan.write(folder / "scan" / f"{copy}.laz")

    return cached(f"amsterdam_{copies}", write)


def cached(name: str, write: Callable[[Path], None]) -> Path:
    folder = ROOT / name
    if not (folder / ".complete").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        write(folder)
        (folder / ".complete").touch()
    return folder
