"""LAZ to building heights in PDAL: a process a tile on every core, then quantiles in pandas.

filters.overlay gives a point one polygon, so neighbours share out the ground between them.
"""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import laspy
import numpy as np
import pandas as pd

from benchmarks.peers import save_heights

GROUND, ROOF = 2, 6


def heights(folder: Path) -> None:
    footprints = gpd.read_parquet(folder / "footprints.parquet").set_index("id").geometry
    areas = {ROOF: footprints, GROUND: footprints.buffer(3, resolution=4)}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        tiles = list(pool.map(lambda path: _overlay(path, areas), (folder / "scan").glob("*.laz")))
    points = pd.concat(tiles)
    roofs, ground = (points.loc[points["kind"] == kind, "z"] for kind in (ROOF, GROUND))
    save_heights(folder, footprints.index, roofs, ground)


def _overlay(tile: Path, areas: dict[int, gpd.GeoSeries]) -> pd.DataFrame:
    with laspy.open(tile) as reader:
        (x0, y0, _), (x1, y1, _) = reader.header.mins, reader.header.maxs
    with TemporaryDirectory() as scratch:
        stages = [
            {"type": "readers.las", "filename": str(tile), "nosrs": True},
            {"type": "filters.range", "limits": "Classification[2:2],Classification[6:6]"},
            {"type": "filters.ferry", "dimensions": "=>Building"},
        ]
        for kind, shapes in areas.items():
            # The filter tries every polygon on every point, so it gets only the tile's.
            near = shapes.reset_index(drop=True).cx[x0:x1, y0:y1]
            layer = f"{scratch}/{kind}.fgb"
            gpd.GeoDataFrame({"number": near.index + 1}, geometry=near.values).to_file(layer)
            overlay = {"dimension": "Building", "datasource": layer, "column": "number"}
            stages += [{"type": "filters.overlay", "where": f"Classification == {kind}"} | overlay]
        out = {"filename": f"{scratch}/out.las", "extra_dims": "Building=uint32", "forward": "all"}
        stages += [
            {"type": "filters.range", "limits": "Building[1:]"},
            {"type": "writers.las"} | out,
        ]
        command = ["pdal", "pipeline", "--stdin", "--stream"]
        subprocess.run(command, input=json.dumps(stages), text=True, check=True)
        found = laspy.read(out["filename"])
    columns = {"z": np.asarray(found.z), "kind": np.asarray(found.classification)}
    return pd.DataFrame(columns, index=np.asarray(found["Building"]) - 1)
