"""Predict buildings as they would be with other features."""

from itertools import starmap

import numpy as np
import pandas as pd

from ml.floors.inputs import HEIGHTS, main_height, numbers
from ml.floors.predict import ALL_RECORDS, Models, predict_floors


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
    has_height = ~np.isnan(main_height(changed))
    was_fitted = [key in models for key in zip(model.tolist(), has_height.tolist(), strict=True)]
    model = np.where(was_fitted, model, ALL_RECORDS)
    no_records = np.full(len(changed), np.nan)
    floors = predict_floors(models, changed, no_records, model, starmap)["floors"].to_numpy(float)
    is_building = (has_height | (numbers(changed, "area") > 0)) & ~(
        numbers(changed, "height_p70") <= 0
    )
    return np.where(is_building, floors, np.nan)
