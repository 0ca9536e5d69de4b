"""Polygons as flat arrays of edges, which numba can read."""

from typing import NamedTuple

import numpy as np
import shapely


class Outlines(NamedTuple):
    edges: np.ndarray  # (n, 4): x0, y0, x1, y1, of outer rings and courtyards alike
    starts: np.ndarray  # polygon i has edges[starts[i]:starts[i + 1]]
    bounds: np.ndarray  # (polygons, 4): xmin, ymin, xmax, ymax


def outlines(shapes: np.ndarray) -> Outlines:
    parts, shape_of_part = shapely.get_parts(shapes, return_index=True)
    rings, part_of_ring = shapely.get_rings(parts, return_index=True)
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    is_edge = (ring[:-1] == ring[1:]) & (corners[:-1] != corners[1:]).any(axis=1)
    edges = np.hstack([corners[:-1][is_edge], corners[1:][is_edge]])
    owner = shape_of_part[part_of_ring[ring[:-1][is_edge]]]
    return Outlines(
        edges, np.searchsorted(owner, np.arange(len(shapes) + 1)), shapely.bounds(shapes)
    )
