"""Ten features instead of 25: the paper's Tables 5 and 6, and what each subset scores."""

import pandas as pd

from ml.floors.study.collinearity import variance_inflation, ward_clusters
from ml.floors.study.held_out import Predictions
from ml.floors.study.paper_features import as_numbers, usable
from ml.floors.study.ranking import INFORMATION, PEARSON, rank_features
from ml.floors.study.regressors import BOOSTING, regressor_on_fold
from ml.floors.study.trial import Trial
from ml.parallel import Map

SIZE = 10
CHOSEN_BY = (PEARSON, INFORMATION, BOOSTING)
ALL, WARD = "all", "Ward"


def choose_subsets(ranks: pd.DataFrame, clusters: pd.Series) -> dict[str, list[str]]:
    """The top of each ranking; and for Ward, of each cluster's most informative feature."""
    ranked = {method: ranks.loc[ranks["method"] == method, "feature"] for method in CHOSEN_BY}
    informative = ranked[INFORMATION]
    ranked[WARD] = informative[~informative.map(clusters).duplicated()]
    return {ALL: list(informative)} | {name: list(each)[:SIZE] for name, each in ranked.items()}


def describe_subsets(train: Trial, ranks: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each feature of each subset, with its VIF there; and the Ward linkage."""
    matrix = as_numbers(train.features, train, usable(train.features))
    clusters, merges = ward_clusters(matrix)
    members = pd.concat(
        pd.DataFrame(
            {
                "subset": subset,
                "rank": range(1, len(names) + 1),
                "feature": names,
                "cluster": clusters[names].to_numpy(),
                "vif": variance_inflation(matrix[names]),
            }
        )
        for subset, names in choose_subsets(ranks, clusters).items()
    )
    return members, merges


def compare_subsets(trial: Trial, run: Map) -> Predictions:
    """Gradient boosting on each subset, chosen anew in each fold from its training rows."""
    folds = list(run(_subsets_on_fold, [(trial, fold) for fold in trial.folds]))
    return {subset: pd.concat(each[subset] for each in folds) for subset in folds[0]}


def _subsets_on_fold(trial: Trial, fold: int) -> Predictions:
    train, _ = trial.split(fold)
    clusters, _ = ward_clusters(as_numbers(train.features, train, usable(train.features)))
    subsets = choose_subsets(rank_features(train, CHOSEN_BY), clusters)
    return {
        subset: regressor_on_fold(BOOSTING, trial, fold, usable(train.features[names]))
        for subset, names in subsets.items()
    }
