"""The paper's four measures, and how well the intervals hold."""

import numpy as np
import pandas as pd

from ml.floors.inputs import is_other
from ml.floors.study.held_out import Predictions
from ml.floors.study.trial import Trial

LOW_RISE = 5  # floors
GROUP = ["scope", "with_height", "model"]  # rows that are never pooled
NUMBERS = ["floors", "floors_exact", "floors_low", "floors_high"]


def compared(trial: Trial, predictions: Predictions) -> pd.DataFrame:
    """A row for each prediction of each model, beside the record."""
    records = pd.DataFrame(
        {
            "scope": np.where(is_other(trial.features), "others", "homes"),
            "with_height": trial.has_height,
            "band": np.where(trial.floors <= LOW_RISE, "1-5", "6+"),
            "recorded_floors": trial.floors,
        },
        trial.features.index,
    )
    rows = pd.concat(
        each.reindex(columns=NUMBERS).astype(float).join(records).assign(model=model)
        for model, each in predictions.items()
    ).dropna(subset="floors")
    return rows.assign(error=rows["floors"] - rows["recorded_floors"])


def scores(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each model and group of buildings. The models keep their order."""
    width = rows["floors_high"] - rows["floors_low"] + 1
    inside = rows["recorded_floors"].between(rows["floors_low"], rows["floors_high"])
    rows = rows.assign(
        off=rows["error"].abs(),
        squared=rows["error"] ** 2,
        right=rows["error"] == 0,
        inside=inside.astype(float).where(width.notna()),
        width=width,
    )
    result = rows.groupby([*GROUP, "band"], sort=False, as_index=False).agg(
        buildings=("off", "size"),
        mae=("off", "mean"),
        rmse=("squared", "mean"),
        max_error=("off", "max"),
        accuracy=("right", "mean"),
        interval_coverage=("inside", "mean"),
        interval_width=("width", "mean"),
    )
    return result.assign(rmse=np.sqrt(result["rmse"])).sort_values(
        ["scope", "with_height", "band"],
        ascending=[True, False, True],
        kind="stable",
        ignore_index=True,
    )
