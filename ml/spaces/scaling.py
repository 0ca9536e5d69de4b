"""From the columns of space_features to points whose distances mean something."""

import re

import numpy as np

Columns = dict[str, np.ndarray]  # floats, NaN where unknown

PAPER_COLUMNS = re.compile(
    r"area|perimeter|height|floor_level|.*_m\d"
    r"|(wall|door|window|curtain_wall|slab|virtual|stair|adjacent|access\d?)_count"
)
WEIGHTS = {
    "size": 1.0,
    "narrowness": 1.5,
    "ways": 1.5,
    "doors": 0.75,
    "daylight": 1.25,
    "stair": 1.5,
    "basement": 1.25,
    "open": 1.25,
    "headroom": 1.0,
}


def paper_points(features: Columns) -> np.ndarray:
    """The paper's features, each scaled to run from 0 to 1. What is unknown counts as 0."""
    chosen = [values for name, values in features.items() if PAPER_COLUMNS.fullmatch(name)]
    points = np.nan_to_num(np.column_stack(chosen))
    span = np.ptp(points, axis=0)
    return (points - points.min(axis=0)) / np.where(span > 0, span, 1)


def room_traits(f: Columns) -> Columns:
    """What tells kinds of room apart. Each trait levels off, as one hall is like another however
    large: else the few extreme rooms take most clusters. No scale depends on the other rooms."""
    return {
        "size": np.tanh(np.log(f["area"] / 15)),
        "narrowness": np.log(f["elongation"].clip(2, 6.5)),
        "ways": np.log(f["access1_count"].clip(1, 5)),
        "doors": np.log(f["door_count"].clip(1, 3)),
        "daylight": np.sign(f["outer_window_count"]),
        "stair": 1.0 * (f["stair_depth"] == 0),
        "basement": 1.0 * (f["entrance_level"] < 0),
        "open": np.sign(f["virtual_count"]),
        "headroom": np.log(f["relative_height"].clip(1 / 1.4, 1.4)) / np.log(1.4),
    }


def room_points(features: Columns) -> np.ndarray:
    """The weighted traits side by side."""
    traits = [WEIGHTS[name] * values for name, values in room_traits(features).items()]
    return typical_if_unknown(np.column_stack(traits))


def typical_if_unknown(columns: np.ndarray) -> np.ndarray:
    """A gap becomes its column's median, or 0 if the whole column is unknown."""
    known = np.ma.masked_invalid(columns)
    return np.where(known.mask, np.ma.median(known, axis=0).filled(0), columns)
