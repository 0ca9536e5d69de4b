"""Predictions for held-out rows, by the floor model and by the two rules."""

from itertools import starmap
from typing import Any

import numpy as np
import pandas as pd

from ml.floors.inputs import is_other, main_height
from ml.floors.model import FloorModel
from ml.floors.predict import fit_models, predict_floors
from ml.floors.rule import FEWEST_RECORDS, PAPER_STOREY, STOREYS, HeightRule
from ml.floors.study.trial import NEVER, Trial
from ml.parallel import Map

OURS, FITTED_RULE, PAPER_RULE = "citytwin", "fitted rule", f"{PAPER_STOREY} m rule"

Settings = dict[str, Any]
Predictions = dict[str, pd.DataFrame]  # by model: floors, floors_exact and maybe more, by row


def ours_and_rules(trial: Trial, settings: Settings, run: Map) -> Predictions:
    """The floor model, trained as a build trains it, and what it has to beat."""
    models = fit_models(trial.features, trial.floors, trial.fold, trial.seed, run, settings)
    test = trial.take(trial.fold != NEVER)
    ours = predict_floors(models, test.features, test.floors, test.fold, run)
    fitted = (_by_rule(test, fitted_storey(train)) for train, test in map(trial.split, trial.folds))
    return {
        OURS: ours.set_axis(test.features.index),
        FITTED_RULE: pd.concat(fitted),
        PAPER_RULE: _by_rule(test, PAPER_STOREY),
    }


def fitted_storey(train: Trial) -> float:
    """The one storey height that gets most records right. Those of homes, if there are enough."""
    rows = train.has_height
    homes = rows & ~is_other(train.features)
    rows = homes if homes.sum() >= FEWEST_RECORDS else rows
    if not rows.any():
        return PAPER_STOREY
    height, floors = main_height(train.features)[rows], train.floors[rows]
    right = np.array([(np.round(HeightRule(s).exact(height)) == floors).sum() for s in STOREYS])
    best = STOREYS[right == right.max()]
    return round(float(best[len(best) // 2]), 2)


def fit_ours(train: Trial, settings: Settings) -> FloorModel:
    """One model, for a study in which either every row has a height or none does."""
    with_height = bool(train.has_height.any())
    return FloorModel.fit(train.features, train.floors, with_height, train.seed, settings)


def predict_ours(model: FloorModel, test: Trial) -> pd.DataFrame:
    models, number = {(1, model.rule is not None): model}, np.ones(len(test), dtype=np.int64)
    result = predict_floors(models, test.features, test.floors, number, starmap)
    return result.set_axis(test.features.index)


def ours_on_fold(trial: Trial, fold: int, settings: Settings) -> pd.DataFrame:
    train, test = trial.split(fold)
    return predict_ours(fit_ours(train, settings), test)


def rounded(test: Trial, exact: np.ndarray) -> pd.DataFrame:
    exact = np.maximum(exact, 1)
    return pd.DataFrame({"floors": np.round(exact), "floors_exact": exact}, test.features.index)


def _by_rule(test: Trial, storey: float) -> pd.DataFrame:
    return rounded(test, HeightRule(storey).exact(main_height(test.features)))
