"""The paper's three regressors, untuned, as in the first rows of its Table 3."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ml.floors.study.held_out import Predictions, rounded
from ml.floors.study.paper_features import as_numbers, usable
from ml.floors.study.trial import Trial
from ml.parallel import Map

FOREST, BOOSTING, SVR = REGRESSORS = ("random forest", "gradient boosting", "linear SVR")


def compare_regressors(trial: Trial, run: Map) -> Predictions:
    names = usable(trial.features)
    tasks = [(kind, trial, fold, names) for kind in REGRESSORS for fold in trial.folds]
    results = run(regressor_on_fold, tasks)
    return {kind: pd.concat([next(results) for _ in trial.folds]) for kind in REGRESSORS}


def regressor_on_fold(kind: str, trial: Trial, fold: int, names: Sequence[str]) -> pd.DataFrame:
    """With no features, it is the mean of the training rows."""
    train, test = trial.split(fold)
    if not names:
        return rounded(test, np.full(len(test), train.floors.mean()))
    model = _fit(kind, train, names)
    return rounded(test, model.predict(as_numbers(test.features, train, names)))


def importance(kind: str, train: Trial, names: Sequence[str]) -> np.ndarray:
    """Each feature's share of the impurity removed, or of the weights on standardised features."""
    model = _fit(kind, train, names)
    weights = np.abs(model[-1].coef_) if kind == SVR else model.feature_importances_
    return weights / (weights.sum() or 1)


def _fit(kind: str, train: Trial, names: Sequence[str]) -> Any:
    from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import LinearSVR

    # The primal solver converges on skewed areas and volumes, and, unlike the dual one, does not
    # draw from a random generator that all threads share.
    svr = LinearSVR(loss="squared_epsilon_insensitive", dual=False, random_state=train.seed)
    model = {
        FOREST: RandomForestRegressor(random_state=train.seed),
        BOOSTING: GradientBoostingRegressor(random_state=train.seed),
        SVR: make_pipeline(StandardScaler(), svr),
    }[kind]
    return model.fit(as_numbers(train.features, train, names), train.floors)
