"""Predict buildings as they would be with other features."""

import numpy as np
import pandas as pd

from ml.floors.inputs import HEIGHTS, main_height, numbers
from ml.floors.predict import ALL_RECORDS, Models, batches_by_model, estimate


def what_if(models: Models, stored: pd.DataFrame, changes: pd.DataFrame) -> np.ndarray:
    """Floors for each stored row with its changes. An all-NaN stored row is a new building."""
    changed = stored.assign(**{name: changes[name].to_numpy() for name in changes})
    if "use_class" not in changes and "use" not in changes:  # a new building is a home
        changed["use_class"] = (
            stored["use_class"].astype(object).where(stored["model"].notna(), "residential")
        )
    # A new height_p70 lifts the whole roof, unless the other heights are changed too.
    lift = np.nan_to_num(numbers(changed, "height_p70") - main_height(stored))
    for name in (*HEIGHTS[1:], "alike_height"):
        before, after = numbers(stored, name), numbers(changed, name)
        changed[name] = np.where(before == after, before + lift, after)

    model = np.nan_to_num(numbers(stored, "model"), nan=ALL_RECORDS).astype(np.int64)
    height = main_height(changed)
    has_height = ~np.isnan(height)
    was_fitted = [key in models for key in zip(model.tolist(), has_height.tolist(), strict=True)]
    floors = np.full(len(changed), np.nan)
    for each, rows in batches_by_model(models, np.where(was_fitted, model, ALL_RECORDS), height):
        floors[rows] = estimate(each, changed.iloc[rows])[0]
    has_size = has_height | (numbers(changed, "area") > 0)
    return np.where(has_size & ~(numbers(changed, "height_p70") <= 0), floors, np.nan)
