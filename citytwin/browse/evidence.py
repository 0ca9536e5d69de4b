"""What speaks for a building's floors: its points seen from the side, and the model's reasons."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from citytwin.browse.city import known
from citytwin.browse.state import reading
from citytwin.explain import Explainer
from citytwin.twin import Twin
from ml.point_classes import BUILDING, NOISE_CLASSES
from warehouse.points import GROUND_CLASS, points_in

MARGIN = 3.0  # m around the footprint
MOST_POINTS = 1200
MOST_LINES = 60
PLAINER = {  # than the names of the features
    r"^use: use_class (.*), use \1$": r"use: \1",
    r"^use: use_class (.*), use (.*)": r"use: \2 (\1)",
    r"height_max ([-\d.]+)": r"highest \1 m",
    r"height_p50 ([-\d.]+)": r"median \1 m",
    r"height_min ([-\d.]+)": r"lowest \1 m",
    r"^roof heights: ([-\d.]+)$": r"roof height: \1 m",
    r"^(footprint|net_area): (?:area )?([\d.]+)": r"\1: \2 m²",
    r"perimeter ([\d.]+)": r"\1 m around",
    r"alike_height ([\d.]+).*": r"\1 m high",
    "_": " ",
}


@dataclass(frozen=True, eq=False)
class SideView:
    length: float  # of the footprint's long side, along which it is seen
    points: pd.DataFrame  # along, up, and part: building, ground or surroundings


def side_view(twin: Twin, outline: shapely.Geometry, ground_z: float | None) -> SideView:
    corners = shapely.get_coordinates(shapely.oriented_envelope(outline))
    side = max(np.diff(corners[:3], axis=0), key=np.linalg.norm)
    length = float(np.linalg.norm(side))
    direction = side / length
    around = outline.buffer(MARGIN, quad_segs=2)
    with reading(twin) as con:
        nearby = points_in(con, around.bounds)
    found = nearby.read()  # which can take long, so the warehouse is let go first
    x, y, z, classes = (found[name] for name in ("x", "y", "z", "classification"))
    is_ground, inside = classes == GROUND_CLASS, shapely.contains_xy(outline, x, y)
    if (inside & (classes == BUILDING)).any():  # then the rest over it is trees
        inside &= classes == BUILDING
    keep = np.flatnonzero(shapely.contains_xy(around, x, y) & ~np.isin(classes, NOISE_CLASSES))
    if ground_z is None:
        ground_z = np.median(z[is_ground]) if is_ground.any() else min(z[keep], default=0)
    # The ground and the neighbours must not crowd out the building's own points.
    own = inside[keep] & ~is_ground[keep]
    shown = np.append(_thin(keep[~own], MOST_POINTS // 3), _thin(keep[own], MOST_POINTS * 2 // 3))
    points = {
        "along": np.column_stack([x, y])[shown] @ direction - (corners @ direction).min(),
        "up": z[shown] - ground_z,
        "part": np.select([is_ground, inside], ["ground", "building"], "surroundings")[shown],
    }
    return SideView(length, pd.DataFrame(points).round(2))


def floor_levels(height: float | None, floors: float | None) -> list[float]:
    """The top of each floor, if all were equally high. None for a count that no one can draw."""
    if not height or not floors or not known(height) or not 1 <= floors <= MOST_LINES:
        return []
    return np.linspace(0, height, int(floors) + 1)[1:].tolist()


def in_words(cause: str) -> str:
    for pattern, words in PLAINER.items():
        cause = re.sub(pattern, words, cause)
    return cause


def read_explainer(twin: Twin) -> Explainer:
    with reading(twin) as con:
        return Explainer(con)


def _thin(positions: np.ndarray, most: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(positions)[:most]
