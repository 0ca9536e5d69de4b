"""Floors for a whole city, each building by a model that never saw its record."""

from itertools import starmap
from typing import Any

import numpy as np
import pandas as pd

from ml.floors.inputs import is_other, main_height
from ml.floors.model import FloorModel
from ml.floors.rule import HeightRule
from ml.floors.summary import chance_of, interval, likeliest, record_doubt, unrounded
from ml.parallel import Map

FOLDS = 5
ALL_RECORDS = 0  # the model for buildings without a record; the folds count from 1
BATCH = 20_000  # buildings
MOST_RECORDS = 200_000  # that one model learns from
TALLEST_SHARE = 0.01  # of those are the tallest buildings, which a draw would mostly miss

Models = dict[tuple[int, bool], FloorModel]  # by model number, and whether it needs a height


def fit_models(
    features: pd.DataFrame,
    labels: np.ndarray,
    model: np.ndarray,
    seed: int,
    run: Map,
    settings: dict[str, Any] | None = None,
) -> Models:
    """Fit the model of each number in `model` on the labels of all buildings with another."""
    height = main_height(features)
    has_height = ~np.isnan(height)
    needed = set(zip(model.tolist(), has_height.tolist(), strict=True))
    # What-if queries and saved models need the ones that learned from all records.
    keys = sorted(needed | {(ALL_RECORDS, True)} | {(ALL_RECORDS, kind) for _, kind in needed})

    def task(number: int, with_height: bool) -> tuple[Any, ...]:
        allowed = ~np.isnan(labels) & ((model != number) | (number == ALL_RECORDS))
        rows = np.flatnonzero(allowed & (has_height | (not with_height)))
        rows = rows[training_sample(height[rows], with_height, seed)]
        return features.iloc[rows], labels[rows], with_height, seed, settings

    return dict(zip(keys, run(FloorModel.fit, starmap(task, keys)), strict=True))


def training_sample(height: np.ndarray, with_height: bool, seed: int) -> np.ndarray:
    """The positions of at most MOST_RECORDS, in order. What a record says plays no part."""
    turn = np.random.default_rng(seed).random(len(height))
    if with_height:  # to a model that cannot see the height, towers would seem common
        turn[np.argsort(-height, kind="stable")[: int(TALLEST_SHARE * MOST_RECORDS)]] = -1
    return np.sort(np.argsort(turn, kind="stable")[:MOST_RECORDS])


def predict_floors(
    models: Models, features: pd.DataFrame, recorded: np.ndarray, model: np.ndarray, run: Map
) -> pd.DataFrame:
    """A row a building, in the same order. All NaN where there is nothing to go on."""
    height = main_height(features)
    batches = batches_by_model(models, model, height)
    tasks = ((each, features.iloc[rows], recorded[rows]) for each, rows in batches)
    parts = [
        part.set_axis(rows)
        for (_, rows), part in zip(batches, run(predict_batch, tasks), strict=True)
    ]
    result = pd.concat(
        parts or [pd.DataFrame({"floors": [], "method": [], "out_of_range": []}, dtype=object)]
    )
    result = result.reindex(range(len(features)))
    return result.assign(
        method=result["method"].fillna("none"), rule_floors=np.round(HeightRule().exact(height))
    )


def batches_by_model(
    models: Models, model: np.ndarray, height: np.ndarray
) -> list[tuple[FloorModel, np.ndarray]]:
    """Each model with some rows that it is to predict. Rows that none can predict are left out."""
    batches = []
    for (number, with_height), each in models.items():
        rows = np.flatnonzero((model == number) & (np.isnan(height) != with_height))
        rows = rows[np.argsort(height[rows], kind="stable")]  # so that few batches hold a tower
        if each.method:
            batches += [(each, rows[i : i + BATCH]) for i in range(0, len(rows), BATCH)]
    return batches


def estimate(model: FloorModel, features: pd.DataFrame) -> tuple[np.ndarray, ...]:
    """The floors, the same unrounded, and the probability of each count."""
    chances = model.probabilities(features)
    if model.rule and not model.trees:
        exact = model.rule.exact(main_height(features))
        return np.round(exact).astype(np.int64), exact, chances
    floors = likeliest(chances)
    return floors, unrounded(chances, floors), chances


def predict_batch(model: FloorModel, features: pd.DataFrame, recorded: np.ndarray) -> pd.DataFrame:
    floors, exact, chances = estimate(model, features)
    low, high = interval(chances, floors)
    return pd.DataFrame(
        {
            "floors": floors,
            "floors_exact": exact,
            "floors_low": low,
            "floors_high": high,
            "confidence": chance_of(chances, floors),
            "method": model.method,
            "out_of_range": model.encoding.out_of_range(features) if model.encoding else None,
            "record_doubt": record_doubt(chances, recorded, is_other(features)),
        }
    )
