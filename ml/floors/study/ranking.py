"""Which features matter: the paper's Table 4."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ml.floors.study.collinearity import correlations
from ml.floors.study.paper_features import GROUP_OF, as_numbers, usable
from ml.floors.study.regressors import REGRESSORS, importance
from ml.floors.study.trial import Trial

PEARSON, INFORMATION = "Pearson", "mutual information"
METHODS = (PEARSON, INFORMATION, *REGRESSORS)


def rank_features(train: Trial, methods: Sequence[str] = METHODS) -> pd.DataFrame:
    """A row for each method and feature, best first."""
    names = usable(train.features)
    groups = [GROUP_OF[name] for name in names]
    return pd.concat(
        pd.DataFrame({"method": method, "feature": names, "feature_group": groups})
        .assign(value=_values(method, train, names) if names else [])
        .sort_values("value", key=np.abs, ascending=False, kind="stable")
        .assign(rank=np.arange(1, len(names) + 1))
        for method in methods
    )


def _values(method: str, train: Trial, names: Sequence[str]) -> np.ndarray:
    from sklearn.feature_selection import mutual_info_regression

    if method in REGRESSORS:
        return importance(method, train, names)
    matrix = as_numbers(train.features, train, names)
    if method == PEARSON:
        return correlations(matrix.assign(floors=train.floors))[-1, :-1]
    return mutual_info_regression(matrix, train.floors, random_state=train.seed)
