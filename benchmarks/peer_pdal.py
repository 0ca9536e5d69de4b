"""LAZ to building heights in PDAL: a process a tile on every core, then quantiles in pandas.

filters.overlay tries every polygon on every point, so the footprints are rasterised and sampled
instead. A pixel has one building, so neighbours share out the ground between them.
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
import rasterio
from rasterio.features import rasterize

from benchmarks.peers import save_heights

GROUND, ROOF = 2, 6
PIXEL = 0.2  # m


def heights(folder: Path) -> None:
    footprints = gpd.read_parquet(folder / "footprints.parquet").set_index("id").geometry
    areas = {ROOF: footprints, GROUND: footprints.buffer(3, resolution=4)}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        tiles = list(pool.map(lambda path: _label(path, areas), (folder / "scan").glob("*.laz")))
    points = pd.concat(tiles)
    roofs, ground = (points.loc[points["kind"] == kind, "z"] for kind in (ROOF, GROUND))
    save_heights(folder, footprints.index, roofs, ground)


def _label(tile: Path, areas: dict[int, gpd.GeoSeries]) -> pd.DataFrame:
    with TemporaryDirectory() as scratch:
        raster, out = f"{scratch}/numbers.tif", f"{scratch}/out.las"
        _rasterise(tile, areas, raster)
        stages = [
            {"type": "readers.las", "filename": str(tile), "nosrs": True},
            {"type": "filters.range", "limits": "Classification[2:2],Classification[6:6]"},
            {"type": "filters.colorization", "raster": raster, "dimensions": "Roof:1:1,Ring:2:1"},
            {
                "type": "filters.expression",
                "expression": "Classification == 6 && Roof > 0 || Classification == 2 && Ring > 0",
            },
            {"type": "writers.las", "filename": out, "extra_dims": "all", "forward": "all"},
        ]
        command = ["pdal", "pipeline", "--stdin", "--stream"]
        subprocess.run(command, input=json.dumps(stages), text=True, check=True)
        found = laspy.read(out)
    kind = np.asarray(found.classification)
    number = np.where(kind == ROOF, found["Roof"], found["Ring"]).astype(int)
    return pd.DataFrame({"z": np.asarray(found.z), "kind": kind}, index=number - 1)


def _rasterise(tile: Path, areas: dict[int, gpd.GeoSeries], path: str) -> None:
    with laspy.open(tile) as reader:
        (x0, y0, _), (x1, y1, _) = reader.header.mins, reader.header.maxs
    shape = (int((y1 - y0) / PIXEL) + 1, int((x1 - x0) / PIXEL) + 1)
    place = rasterio.Affine(PIXEL, 0, x0, 0, -PIXEL, y1)
    layout = {"height": shape[0], "width": shape[1], "count": 2, "dtype": "uint32", "tiled": True}
    with rasterio.open(path, "w", transform=place, **layout) as file:
        for band, shapes in enumerate(areas.values(), 1):
            near = shapes.reset_index(drop=True).cx[x0:x1, y0:y1]
            numbered = zip(near, near.index + 1, strict=True)
            file.write(rasterize(numbered, shape, transform=place, dtype="uint32"), band)
