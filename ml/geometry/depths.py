"""The deepest water at each footprint, from polygons or from a grid. NaN where they say nothing."""

import numpy as np
import shapely

from ml.geometry.outlines import outlines
from ml.ranges import each_in

REACH = 0.1  # m: flood maps often have the buildings cut out
COARSEST_CUT_OUT = 5.0  # m: a gap in a coarser grid is no building

Spans = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # footprint, row, from, to


def deepest_polygons(
    footprints: np.ndarray, zones: shapely.STRtree, depths: np.ndarray
) -> np.ndarray:
    boxes = shapely.bounds(footprints) + REACH * np.array([-1, -1, 1, 1])
    building, zone = zones.query(shapely.box(*boxes.T))
    near = zones.geometries[zone]
    shapely.prepare(near[shapely.get_num_coordinates(near) > 20])
    wet = shapely.intersects(near, footprints[building])
    wet[~wet] = shapely.dwithin(near[~wet], footprints[building[~wet]], REACH)
    deepest = np.full(len(footprints), np.nan)
    np.fmax.at(deepest, building[wet], depths[zone[wet]])
    return deepest


def deepest_cells(
    footprints: np.ndarray, grid: np.ndarray, placement: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of the cells that each footprint covers any part of, and of those and their neighbours.

    The rows of `placement` are the grid's first corner, the step of a column and that of a row.
    """
    edges, starts, _ = outlines(footprints)
    owner = each_in(starts[:-1], starts[1:])[0]
    # Rounded, so that a wall on a cell's border stays out of that cell.
    edges = ((edges.reshape(-1, 2, 2) - placement[0]) @ np.linalg.inv(placement[1:])).round(5)
    spans = zip(_crossed(edges, owner, len(grid)), _filled(edges, owner, len(grid)), strict=True)
    building, row, left, right = map(np.concatenate, spans)
    left, right = (
        np.clip(x, 0, grid.shape[1]).astype(int) for x in (np.floor(left), np.ceil(right))
    )
    cuts = (row * grid.shape[1] + np.array([left, right])).T[left < right]
    order = np.argsort(cuts[:, 0])  # reduceat also runs over what lies between two spans
    building, cuts = building[left < right][order], cuts[order].ravel()

    def deepest(values: np.ndarray) -> np.ndarray:
        result = np.full(len(footprints), np.nan)
        np.fmax.at(result, building, np.fmax.reduceat(np.append(values, np.nan), cuts)[::2])
        return result

    under = deepest(grid)
    if np.hypot(*placement[1:].T).max() > COARSEST_CUT_OUT or not np.isnan(under).any():
        return under, under
    grown = np.pad(grid, 1, constant_values=np.nan)
    grown = np.fmax(np.fmax(grown[:-2], grown[1:-1]), grown[2:])
    return under, deepest(np.fmax(np.fmax(grown[:, :-2], grown[:, 1:-1]), grown[:, 2:]))


def _rows(low: np.ndarray, high: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    return each_in(np.clip(low, 0, count).astype(int), np.clip(high, 0, count).astype(int))


def _crossed(edges: np.ndarray, owner: np.ndarray, count: int) -> Spans:
    """The part of each row that an edge runs through."""
    y = edges[:, :, 1]
    edge, row = _rows(np.floor(y.min(axis=1)), np.ceil(y.max(axis=1)), count)
    (x0, y0), (x1, y1) = edges[edge].transpose(1, 2, 0)
    whole = np.repeat([[0.0], [1.0]], len(edge), axis=1)
    shares = np.divide(np.array([row, row + 1]) - y0, y1 - y0, out=whole, where=y0 != y1)
    x = (x0 + shares.clip(0, 1) * (x1 - x0)).round(5)
    return owner[edge], row, x.min(axis=0), x.max(axis=0)


def _filled(edges: np.ndarray, owner: np.ndarray, count: int) -> Spans:
    """The parts of each row's middle line that lie inside a footprint."""
    y = edges[:, :, 1] - 0.5
    edge, row = _rows(np.ceil(y.min(axis=1)), np.ceil(y.max(axis=1)), count)
    (x0, y0), (x1, y1) = edges[edge].transpose(1, 2, 0)
    x = (x0 + (row + 0.5 - y0) / (y1 - y0) * (x1 - x0)).round(5)
    enter, leave = np.lexsort((x, row, owner[edge])).reshape(-1, 2).T
    return owner[edge[enter]], row[enter], x[enter], x[leave]
