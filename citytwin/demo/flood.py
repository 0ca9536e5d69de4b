"""A synthetic flood in the demo town: a depth raster that leaves its east side unmapped."""

from pathlib import Path

import numpy as np

from citytwin.demo.town import BLOCK, CRS, ORIGIN, ground_level

FLOOD = "flood_depth.tif"
LEVEL = 12.0  # m: the water's altitude
CELL = 2.0  # m
WIDTH, HEIGHT = 5 * BLOCK, 6 * BLOCK


def write_flood(folder: Path) -> Path:
    import rasterio

    east, south = (np.arange(CELL / 2, side, CELL) for side in (WIDTH, HEIGHT))
    west, north = ORIGIN[0], ORIGIN[1] + HEIGHT
    depth = np.maximum(LEVEL - ground_level(*np.meshgrid(west + east, north - south)), 0)
    with rasterio.open(
        folder / FLOOD,
        "w",
        driver="GTiff",
        width=len(east),
        height=len(south),
        count=1,
        dtype="float32",
        crs=CRS,
        transform=rasterio.Affine(CELL, 0, west, 0, -CELL, north),
        compress="deflate",
    ) as file:
        file.write(depth.round(2), 1)
        file.update_tags(TIFFTAG_IMAGEDESCRIPTION="Synthetic flood depths, m")
    return folder / FLOOD
