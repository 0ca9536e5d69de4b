"""From the columns of space_features to points whose distances mean something."""

import re

import numpy as np

Columns = dict[str, np.ndarray]  # floats, NaN where unknown

PAPER_COLUMNS = re.compile(
    r"area|perimeter|height|floor_level|.*_m\d"
    r"|(wall|door|window|curtain_wall|slab|virtual|stair|adjacent|access\d?)_count"
)
PAPER_PREFERENCE = -50.0
CLUSTER_COST = 0.02


def paper_points(features: Columns) -> np.ndarray:
    """The paper's features, each scaled to run from 0 to 1. What is unknown counts as 0."""
    chosen = [values for name, values in features.items() if PAPER_COLUMNS.fullmatch(name)]
    points = np.nan_to_num(np.column_stack(chosen))
    span = np.ptp(points, axis=0)
    return (points - points.min(axis=0)) / np.where(span > 0, span, 1)


def room_traits(f: Columns) -> Columns:
    return {
        "size": np.log(f["area"]),
        "elongation": np.log(f["elongation"]),
        "ways": np.log1p(f["access1_count"]),
        "daylight": 1.0 * (f["outer_window_count"] > 0),
    }


def room_points(features: Columns) -> np.ndarray:
    """The traits side by side. An unknown one is taken to be typical."""
    points = np.ma.masked_invalid(np.column_stack(list(room_traits(features).values())))
    return np.where(points.mask, np.ma.median(points, axis=0).filled(0), points.data)


def room_preference(points: np.ndarray) -> float:
    return -CLUSTER_COST * float(points.var(axis=0).sum()) * len(points)
