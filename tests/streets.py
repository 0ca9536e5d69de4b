"""Synthetic streets of crates, and the steps that find objects in a warehouse."""

import numpy as np

from transforms import ground
from transforms.objects import object_shapes
from transforms.step import start_build
from warehouse.connection import transaction

NO_RETURN = np.nan


def street(*crates, spacing=0.2, side=30, slope=0.0):
    """A scan from above of (x, y, length, width, height) crates on ground at 10 m. Later win."""
    ticks = np.arange(spacing / 2, side, spacing)
    x, y = (grid.ravel() for grid in np.meshgrid(ticks, ticks))
    height = np.zeros(len(x))
    for west, south, length, width, top in crates:
        height[(x > west) & (x < west + length) & (y > south) & (y < south + width)] = top
    points = {"x": x, "y": y, "z": 10 + slope * x + height, "last_return": np.ones(len(x), bool)}
    points["classification"] = np.where(height == 0, 2, 1).astype(np.uint8)
    return {name: values[~np.isnan(height)] for name, values in points.items()}


def segment(twin):
    """Find the objects without comparing them. Returns that step's notes."""
    with transaction(twin.path) as con, start_build(con, lambda *_: None) as build:
        ground.run(build)
        build.notes.clear()
        object_shapes.run(build)
        return build.notes
