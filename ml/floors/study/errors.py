"""Where the errors lie: the paper's Figures 7, 8 and 12. Each takes the rows of `compared`."""

import numpy as np
import pandas as pd

from ml.floors.study.scores import GROUP

FRACTION_BINS = 10


def by_floor_count(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(off=rows["error"].abs(), right=rows["error"] == 0)
    return rows.groupby([*GROUP, "recorded_floors"], as_index=False).agg(
        buildings=("off", "size"),
        mae=("off", "mean"),
        bias=("error", "mean"),
        accuracy=("right", "mean"),
    )


def cumulative(rows: pd.DataFrame) -> pd.DataFrame:
    """The share within each size of error that occurs: for each band, and for both together."""
    rows = pd.concat([rows, rows.assign(band="all")])
    keys = [*GROUP, "band"]
    sizes = rows.assign(within=rows["error"].abs()).groupby([*keys, "within"]).size()
    buildings = sizes.groupby(keys).cumsum()
    share = buildings / sizes.groupby(keys).transform("sum")
    return pd.DataFrame({"buildings": buildings, "share": share}).reset_index()


def rounding(rows: pd.DataFrame) -> pd.DataFrame:
    """By the fractional part of the prediction, what rounding it gave, and could have given."""
    exact, recorded = rows["floors_exact"], rows["recorded_floors"]
    tenths = np.floor(np.round(exact * FRACTION_BINS, 6))  # or 2.3 could fall in the bin below
    rows = rows.assign(
        fraction=tenths % FRACTION_BINS / FRACTION_BINS,
        buildings=1,
        correct=rows["error"] == 0,
        one_over=rows["error"] == 1,
        one_under=rows["error"] == -1,
        correct_if_down=np.floor(exact) == recorded,
        correct_if_up=np.ceil(exact) == recorded,
    )
    counts = ["buildings", "correct", "one_over", "one_under", "correct_if_down", "correct_if_up"]
    return rows.groupby([*GROUP, "fraction"], as_index=False)[counts].sum()
