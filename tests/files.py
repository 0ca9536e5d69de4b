"""Small input files, and a way to read results."""

import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import laspy
import numpy as np
import pyproj
import shapely

from citytwin.queries import querying

X, Y = 150_000, 450_000  # somewhere in EPSG:28992


def box(x=0, y=0, width=10, depth=10):
    return shapely.box(X + x, Y + y, X + x + width, Y + y + depth)


def write_footprints(path, shapes, crs="EPSG:28992", to=None, **columns):
    """`shapes` is a list, or a number of 10 m squares. Ids are b0, b1, ... unless given."""
    if isinstance(shapes, int):
        shapes = [box(20 * i) for i in range(shapes)]
    columns = {"id": [f"b{i}" for i in range(len(shapes))]} | columns
    frame = gpd.GeoDataFrame(
        {k: v for k, v in columns.items() if v is not None}, geometry=shapes, crs=crs
    )
    frame = frame.to_crs(to) if to else frame
    frame.to_parquet(path) if path.suffix == ".parquet" else frame.to_file(path)
    return path


def write_text(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def write_scan(path, x, y, z, classes, crs="EPSG:28992", **fields):
    header = laspy.LasHeader(version="1.4", point_format=6)
    header.scales, header.offsets = [0.001] * 3, [np.floor(np.min(x)), np.floor(np.min(y)), 0]
    if crs:
        header.add_crs(pyproj.CRS(crs))
    scan = laspy.LasData(header)
    scan.x, scan.y, scan.z = (np.asarray(v, dtype=float) for v in (x, y, z))
    scan.classification = np.asarray(classes, dtype=np.uint8)
    for name, values in fields.items():
        scan[name] = values
    scan.write(path)
    return path


def scene(roofs, ground=lambda x, y: 0 * x + 2.0, reach=(-30, 60)):
    """Points 25 cm apart: class 6 at each {shape: altitude}, and ground elsewhere."""
    ticks = np.arange(*reach, 0.25) + 0.125
    x, y = (grid.ravel() for grid in np.meshgrid(X + ticks, Y + ticks))
    z, classes = ground(x - X, y - Y), np.full(len(x), 2, dtype=np.uint8)
    for shape, altitude in roofs.items():
        inside = shapely.contains_xy(shape, x, y)
        z[inside] = altitude(x[inside] - X, y[inside] - Y) if callable(altitude) else altitude
        classes[inside] = 6
    return x, y, z, classes


def rows(twin, query):
    with querying(twin.path, query, spatial=False) as (_, relation):
        return relation.fetchall()


def column(twin, query):
    return [row[0] for row in rows(twin, query)]


def run(*arguments, cwd=None):
    command = [Path(sys.executable).with_name("citytwin"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, timeout=200)
