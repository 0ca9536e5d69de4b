"""The paper's cleaning. It judges test rows by their own label, which flatters every model."""

import numpy as np
import pandas as pd

from ml.floors.inputs import is_other, main_height, numbers
from ml.floors.rule import LOWEST_STOREY

MOST_FLOORS = 48
FENCED_UP_TO = 17  # floors; taller buildings are too few for quartiles
FENCE = 1.5  # interquartile ranges
FENCE_PASSES = 2
TOWER_STOREYS = (2.0, 4.5)  # m
LEAST_NET_AREA = 10.0  # m² a floor
MOST_NET_AREA = 2.5  # footprints a floor


def reasons_to_drop(features: pd.DataFrame, floors: np.ndarray) -> np.ndarray:
    """For each row the first rule that it fails, or "" if it is kept."""
    reasons = np.full(len(floors), "", dtype=object)

    def drop(rows: np.ndarray, reason: str) -> None:
        reasons[rows & (reasons == "")] = reason

    height = main_height(features)
    storey = height / np.maximum(floors, 1)
    drop(is_other(features), "not a home")
    drop(np.isnan(height), "no height")
    drop((floors < 1) | (floors > MOST_FLOORS), f"not 1 to {MOST_FLOORS} floors")
    drop(storey <= LOWEST_STOREY, f"at most {LOWEST_STOREY} m a floor")
    for _ in range(FENCE_PASSES):
        drop(_outside_fences(height, floors, reasons == ""), "height unusual for its floors")
    lowest, highest = TOWER_STOREYS
    odd = (storey < lowest) | (storey > highest)
    drop(odd & (floors > FENCED_UP_TO), "height unusual for its floors")
    net_area = numbers(features, "net_area") / np.maximum(floors, 1)
    odd = (net_area < LEAST_NET_AREA) | (net_area > MOST_NET_AREA * numbers(features, "area"))
    drop(odd, "net area unusual for its floors")
    return reasons


def _outside_fences(height: np.ndarray, floors: np.ndarray, kept: np.ndarray) -> np.ndarray:
    outside = np.zeros(len(floors), dtype=bool)
    for count in np.unique(floors[kept & (floors <= FENCED_UP_TO)]):
        rows = kept & (floors == count)
        low, high = np.percentile(height[rows], [25, 75])
        reach = FENCE * (high - low)
        outside |= rows & ((height < low - reach) | (height > high + reach))
    return outside
