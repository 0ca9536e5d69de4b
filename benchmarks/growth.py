"""Time and memory at 200 M points and 2 M buildings, against a tenth of that. All synthetic."""

import shutil
import struct
from dataclasses import astuple
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

import citytwin
from benchmarks import inputs
from benchmarks.timing import Timing, measure
from citytwin.demo.registers import write_footprints, write_register
from citytwin.demo.scan import write_scan
from citytwin.demo.town import BLOCK, make_town

BLOCKS, SCANNED_BLOCKS, DENSITY = 107, 18, 9.7  # 200,000 buildings and 20 M points
COPIES = 10
SHIFTS = (BLOCKS + 1) * BLOCK * np.arange(COPIES)
# Where a LAS header has its x offset, and its highest and lowest x.
X_IN_HEADER = (155, 179, 187)


def district() -> Path:
    """The scan covers a corner. The other buildings have their heights in the footprint file."""

    def write(folder: Path) -> None:
        town = make_town(BLOCKS)
        write_footprints(town, folder / "footprints.gpkg")
        rows = gpd.read_file(folder / "footprints.gpkg")
        rows["height"] = [round(building.eave + 0.7 * building.rise, 2) for building in town]
        rows.to_parquet(folder / "footprints.parquet")
        write_register(town, folder / "register.csv", folder / "truth.csv")

    return inputs.cached("district", write)


def country() -> Path:
    """The district ten times from west to east, with one file of footprints and one register."""
    source = district()

    def write(folder: Path) -> None:
        rows = gpd.read_parquet(source / "footprints.parquet")
        register = pd.read_csv(source / "register.csv", dtype=str)
        pd.concat(
            rows.set_geometry(rows.translate(shift)).assign(id=rows["id"] + str(copy))
            for copy, shift in enumerate(SHIFTS)
        ).to_parquet(folder / "footprints.parquet", index=False)
        copies = (register.assign(id=register["id"] + str(copy)) for copy in range(COPIES))
        pd.concat(copies).to_csv(folder / "register.csv", index=False)

    return inputs.cached("country", write)


def write_scans() -> None:
    def write_district(folder: Path) -> None:
        write_scan(make_town(BLOCKS), folder, SCANNED_BLOCKS * BLOCK, 3, DENSITY)

    def write_country(folder: Path) -> None:
        for copy, shift in enumerate(SHIFTS):
            for tile in source.glob("*.laz"):
                content = bytearray(tile.read_bytes())
                for place in X_IN_HEADER:
                    (x,) = struct.unpack_from("<d", content, place)
                    struct.pack_into("<d", content, place, x + shift)
                (folder / f"{copy}_{tile.name}").write_bytes(content)

    source = inputs.cached("district/scan", write_district)
    inputs.cached("country/scan", write_country)


def load_buildings(folder: Path) -> None:
    shutil.rmtree(folder / "twin", ignore_errors=True)
    (folder / "twin").mkdir()
    _twin(folder).load("buildings", folder / "footprints.parquet")


def load_records(folder: Path) -> None:
    _twin(folder).load("records", folder / "register.csv")


def load_points(folder: Path) -> None:
    _twin(folder).load("points", folder / "scan")


def build(folder: Path) -> None:
    _twin(folder).build()


def _twin(folder: Path) -> citytwin.Twin:
    return citytwin.open(folder / "twin/twin.duckdb")


def whole(folder: Path) -> Timing:
    timings = []
    for job in (load_buildings, load_records, load_points, build):
        timings.append(measure(job, folder, 1))
        print(f"  {job.__name__.replace('_', ' '):28} {timings[-1]}", flush=True)
    seconds, gigabytes, cpu_seconds = zip(*map(astuple, timings), strict=True)
    total = Timing(sum(seconds), max(gigabytes), sum(cpu_seconds))
    loaded = _twin(folder).status().loaded
    size = _twin(folder).path.stat().st_size / 1e9
    print(f"  {loaded['points'][1]:,} points and {loaded['buildings'][1]:,} buildings: {total}")
    print(f"  The warehouse takes {size:.2f} GB.")
    return total


def main() -> None:
    folders = district(), country()
    write_scans()
    small, large = map(whole, folders)
    print(f"  {large.seconds / small.seconds / COPIES:.2f}x the time for each item")
    print(f"  {large.cpu_seconds / small.cpu_seconds / COPIES:.2f}x the CPU time")


if __name__ == "__main__":
    main()
