"""Validation curves and randomised tuning of the floor model, on the paper's ranges."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ml.floors.study.held_out import Settings, fit_ours, predict_ours
from ml.floors.study.trial import Trial
from ml.parallel import Map

GRID: dict[str, Sequence[float]] = {
    "num_iterations": (150, 300, 500, 850),
    "max_depth": (2, 4, 8, 16, 24),
    "learning_rate": (0.01, 0.025, 0.05, 0.075, 0.1),
    "min_data_in_leaf": (1, 6, 15, 30, 45),
    # For the paper's fewest rows to split a node, which LightGBM lacks: both stop a tree's growth.
    "num_leaves": (8, 16, 32, 48, 96),
    # The root and the logarithm of some thirty inputs are both near a fifth of them.
    "feature_fraction_bynode": (0.2, 0.5, 1.0),
}
TRAINING_SCORED = 1000  # rows a fold are plenty to see overfitting


def validation_curves(trial: Trial, settings: Settings, run: Map) -> pd.DataFrame:
    """A row for each value of each setting, with the others as they are."""
    points = [(name, value) for name, values in GRID.items() for value in values]
    results = _cross_validate(trial, [settings | {name: value} for name, value in points], run)
    return pd.DataFrame(points, columns=["setting", "value"]).join(results)


def draw_settings(draws: int, seed: int) -> list[Settings]:
    """The defaults, then so many different points of the grid, or all of them."""
    shape = [len(values) for values in GRID.values()]
    chosen = np.random.default_rng(seed).permutation(int(np.prod(shape)))[:draws]
    points = zip(*np.unravel_index(chosen, shape), strict=True)
    return [{}, *({name: GRID[name][i] for name, i in zip(GRID, p, strict=True)} for p in points)]


def tune(trial: Trial, draws: int, run: Map) -> pd.DataFrame:
    """A row a candidate. Draw 0 is the defaults."""
    candidates = draw_settings(draws, trial.seed)
    results = _cross_validate(trial, candidates, run)
    return results.assign(
        draw=results.index, settings=candidates, chosen=results.index == winner(results)
    )


def winner(results: pd.DataFrame) -> int:
    """The lowest RMSE, as in the paper, among those as often right as the first, the defaults.

    A few wrong records can rule the RMSE, and following them must not cost right answers.
    """
    return int(results.loc[results["accuracy"] >= results["accuracy"].iloc[0], "rmse"].idxmin())


def _cross_validate(trial: Trial, candidates: Sequence[Settings], run: Map) -> pd.DataFrame:
    results = run(_errors, [(trial, fold, each) for each in candidates for fold in trial.folds])
    rows = []
    for _ in candidates:
        folds = [next(results) for _ in trial.folds]
        training, held_out, right = map(np.concatenate, zip(*folds, strict=True))
        rows.append((np.sqrt(np.mean(training**2)), np.sqrt(np.mean(held_out**2)), right.mean()))
    return pd.DataFrame(rows, columns=["training_rmse", "rmse", "accuracy"])


def _errors(trial: Trial, fold: int, settings: Settings) -> tuple[np.ndarray, ...]:
    """Unrounded errors on training rows and on held-out ones, and which of those are right."""
    train, test = trial.split(fold)
    model, seen = fit_ours(train, settings), train.sample(TRAINING_SCORED)
    on_seen, on_test = predict_ours(model, seen), predict_ours(model, test)
    return (
        on_seen["floors_exact"].to_numpy(float) - seen.floors,
        on_test["floors_exact"].to_numpy(float) - test.floors,
        on_test["floors"].to_numpy(float) == test.floors,
    )
