"""What a map draws: buildings as blocks, or a large city as squares that sum them up."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely

from citytwin.browse.city import City, title_of, whole
from citytwin.browse.colourings import Scale

MOST_BUILDINGS = 1500  # a larger city is shown as squares first
AREA_BUILDINGS = 600
MOST_SQUARES = 700
SMALLEST_SQUARE = 50.0  # m
FLAT = 0.3  # m, for a building without a height, or one that the filters leave out
CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])

Shape = dict[str, Any]  # rings in degrees, height, class (in the legend, or -1), label


def blocks(city: City, positions: np.ndarray, scale: Scale, passing: np.ndarray) -> list[Shape]:
    rows = city.rows.iloc[positions]
    classes = np.where(passing[positions], scale.classify(city.values(scale)[positions]), -1)
    heights = np.where(classes < 0, FLAT, drawn_heights(rows))
    facts = rows[["building_id", "address", "floors", "recorded_floors"]].to_dict("records")
    return [
        {
            "rings": rings,
            "height": round(float(heights[owner]), 1),
            "class": int(classes[owner]),
            # deck.gl takes text that starts with @@ for code, so no user's text comes first.
            "id": f"#{facts[owner]['building_id']}",
            "label": f"\u2060{title_of(facts[owner])}\nPredicted {whole(facts[owner]['floors'])}, "
            f"recorded {whole(facts[owner]['recorded_floors'])}",
        }
        for owner, rings in outlines(city, shapely.from_wkb(rows["wkb"].tolist()))
    ]


def drawn_heights(rows: pd.DataFrame) -> np.ndarray:
    return rows["height"].fillna(3 * rows["floors"]).fillna(FLAT).to_numpy(float)


def outlines(city: City, shapes: Any) -> list[tuple[int, list[list[list[float]]]]]:
    """For each polygon in the shapes: the position of its shape, and its rings in degrees."""
    parts, owners = shapely.get_parts(shapely.simplify(shapes, 0.1), return_index=True)
    parts = shapely.transform(parts, city.degrees)
    rings, part_of = shapely.get_rings(parts, return_index=True)
    corners = shapely.get_coordinates(rings).tolist()
    found: list[tuple[int, list[list[list[float]]]]] = [(int(owner), []) for owner in owners]
    start = 0
    for part, count in zip(part_of, shapely.get_num_coordinates(rings), strict=True):
        found[part][1].append(corners[start : start + count])
        start += count
    return found


@dataclass(frozen=True, eq=False)
class Grid:
    side: float
    centres: np.ndarray  # of the squares that hold a building
    square_of: np.ndarray  # for each building


def make_grid(city: City) -> Grid:
    """The finest grid with few enough occupied squares, however far apart the districts lie."""
    xy, side = city.rows[["x", "y"]].to_numpy(), SMALLEST_SQUARE
    sample = xy[:: max(len(xy) // 10_000, 1)]
    while len(np.unique(_square_keys(sample, side))) > MOST_SQUARES:
        side = 10 * math.ceil(side * 0.12)
    _, first, square_of = np.unique(_square_keys(xy, side), return_index=True, return_inverse=True)
    return Grid(side, (np.floor(xy[first] / side) + 0.5) * side, square_of)


def squares(city: City, grid: Grid, scale: Scale, passing: np.ndarray) -> list[Shape]:
    """Coloured by the mean of the buildings that pass, and as tall as they are many."""
    values = city.values(scale)
    counted = passing & ~np.isnan(values)
    counts = np.bincount(grid.square_of, passing)
    with np.errstate(invalid="ignore"):
        sums = np.bincount(grid.square_of, np.where(counted, values, 0))
        means = sums / np.bincount(grid.square_of, counted)
    corners = grid.centres[:, None] + 0.46 * grid.side * CORNERS
    rings = city.degrees(corners.reshape(-1, 2)).reshape(-1, 1, 4, 2).tolist()
    classes = np.where(counts > 0, scale.classify(means), -1)
    heights = 1.5 * grid.side * np.sqrt(counts / max(counts.max(), 1))
    return [
        {
            "rings": rings[n],
            "height": round(float(heights[n]), 1),
            "class": int(classes[n]),
            "place": grid.centres[n].tolist(),
            "label": f"Buildings: {counts[n]:,.0f}\n{scale.title}: "
            + (scale.unknown if np.isnan(means[n]) else scale.format.format(means[n])),
        }
        for n in range(len(counts))
    ]


def _square_keys(xy: np.ndarray, side: float) -> np.ndarray:
    column, row = np.floor(xy / side).astype(np.int64).T
    return column * 2**32 + row
