"""What each group of features is worth: alone, as in the paper's Table 7, and when it is lost."""

from dataclasses import replace

import pandas as pd

from ml.floors.inputs import ALIKE
from ml.floors.study.held_out import Predictions, Settings, ours_on_fold
from ml.floors.study.paper_features import GROUPS, usable
from ml.floors.study.regressors import BOOSTING, regressor_on_fold
from ml.floors.study.trial import Trial
from ml.parallel import Map

# The floor model's further inputs, which would stand in for the group that they come from.
DERIVED = {"cadastral": ("use",), "2D": ("width", "length", "convexity"), "LoD1": ALIKE}


def filled_groups(features: pd.DataFrame) -> dict[str, list[str]]:
    return {group: found for group, names in GROUPS.items() if (found := usable(features, names))}


def each_group_alone(trial: Trial, run: Map) -> Predictions:
    """By the paper's gradient boosting: the floor model reads LoD2 only relative to a height."""
    alone = {f"only {group}": names for group, names in filled_groups(trial.features).items()}
    choices = {"all": usable(trial.features), **alone, "none": []}
    tasks = [(BOOSTING, trial, fold, names) for names in choices.values() for fold in trial.folds]
    results = run(regressor_on_fold, tasks)
    return {name: pd.concat([next(results) for _ in trial.folds]) for name in choices}


def each_group_lost(trial: Trial, settings: Settings, run: Map) -> Predictions:
    """By the floor model."""
    choices = {"all": trial}
    for group in filled_groups(trial.features):
        lost = [*GROUPS[group], *DERIVED.get(group, ())]
        features = trial.features.drop(columns=lost, errors="ignore")
        choices[f"without {group}"] = replace(trial, features=features)
    tasks = [(each, fold, settings) for each in choices.values() for fold in trial.folds]
    results = run(ours_on_fold, tasks)
    return {name: pd.concat([next(results) for _ in trial.folds]) for name in choices}
