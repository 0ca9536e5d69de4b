"""The time and memory of the flood, population and energy steps, on the synthetic town.

An argument gives the blocks across the town: 109, the default, is about 200,000 buildings.
"""

import sys
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio

import citytwin
from benchmarks import inputs
from benchmarks.timing import measure
from citytwin.build import run_steps
from citytwin.demo.town import BLOCK, CRS, ORIGIN
from citytwin.steps import WRITER
from warehouse.connection import transaction
from warehouse.messages import no_progress

WAREHOUSE, RASTER = "applications.duckdb", "depth.tif"


def prepare(folder: Path, blocks_across: int) -> int:
    footprints, truth = gpd.read_parquet(folder / "footprints.parquet"), folder / "truth.csv"
    footprints.assign(height=pd.read_csv(truth)["eave"]).to_parquet(folder / "blocks.parquet")
    side = int(blocks_across * BLOCK)  # in cells of 1 m
    wave = np.sin(np.arange(side, dtype="float32") / 300)
    transform = rasterio.Affine(1, 0, ORIGIN[0], 0, -1, ORIGIN[1] + side)
    profile = {"width": side, "height": side, "count": 1, "dtype": "float32", "crs": CRS}
    with rasterio.open(folder / RASTER, "w", transform=transform, **profile) as file:
        file.write(np.maximum(4 * np.outer(wave, wave), 0), 1)
    (folder / WAREHOUSE).unlink(missing_ok=True)
    twin = citytwin.open(folder / WAREHOUSE)
    count = twin.load("buildings", folder / "blocks.parquet").loaded
    twin.load("census", folder / "neighbourhoods.gpkg")
    twin.build("floors")
    return count


def load_raster(folder: Path) -> None:
    citytwin.open(folder / WAREHOUSE).load("flood", folder / RASTER)


def energy(folder: Path) -> None:
    _build(folder, "building_energy")


def population(folder: Path) -> None:
    _build(folder, "building_population")


def flood(folder: Path) -> None:
    _build(folder, "building_flood")


def _build(folder: Path, table: str) -> None:
    with transaction(folder / WAREHOUSE) as con:
        run_steps(con, [WRITER[table]], no_progress, force=True)


def main(blocks_across: int = 109, repeats: int = 3) -> None:
    folder = inputs.town(blocks_across, 0)
    count, cells = prepare(folder, blocks_across), (blocks_across * BLOCK) ** 2
    print(f"Synthetic town: {count:,} buildings, a raster of {cells / 1e6:.0f} M cells")
    for job in (energy, population, load_raster, flood):
        print(f"  {job.__name__:<12}{measure(job, folder, repeats)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
