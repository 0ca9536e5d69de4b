"""The headline and each study: from a trial to the tables that it fills."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from ml.floors.model import FEWEST_RECORDS
from ml.floors.study import ablation, errors, subsets, tuning
from ml.floors.study.held_out import (
    FITTED_RULE,
    OURS,
    PAPER_RULE,
    Predictions,
    Settings,
    ours_and_rules,
)
from ml.floors.study.paper_features import GROUP_OF, GROUPS, usable
from ml.floors.study.ranking import rank_features
from ml.floors.study.regressors import BOOSTING, compare_regressors
from ml.floors.study.scores import compared, scores
from ml.floors.study.trial import NEVER, Trial
from ml.parallel import Map
from transforms.buildings.evaluation.store import TUNING, Tables
from warehouse.errors import CitytwinError
from warehouse.messages import counted, listed

# Records. A study fits tens of slow models, and a search hundreds: hours, on a whole city.
MOST_STUDIED, MOST_SEARCHED = 10_000, 5_000
SEARCHES = ("curves", "tune")


@dataclass(frozen=True)
class Job:
    trial: Trial
    settings: Settings
    draws: int
    run: Map
    notes: list[str] = field(default_factory=list)  # for the user


def rows_for(study: str, trial: Trial) -> tuple[Trial, list[str]]:
    """The part of the trial that a study runs on, and what to say about that."""
    if study not in STUDIES:
        return trial, []
    # Models are compared on equal terms only if all rows have a height, or none has.
    measured, unmeasured = trial.take(trial.has_height), trial.take(~trial.has_height)
    enough = measured.fewest_trained_on() >= FEWEST_RECORDS
    rows = measured if enough or len(measured) >= len(unmeasured) else unmeasured
    kind = "records with a height" if rows is measured else "records without a height"
    tests_left_out = study in SEARCHES and NEVER in rows.fold
    rows = rows.for_choosing() if study in SEARCHES else rows
    sample = rows.sample(MOST_SEARCHED if study in SEARCHES else MOST_STUDIED)
    if sample.fewest_trained_on() < FEWEST_RECORDS:
        raise CitytwinError(
            f"The study '{study}' needs {FEWEST_RECORDS} {kind} to train on for every fold, and "
            f"one has {sample.fewest_trained_on()}. Load more records, or leave out --study."
        )
    if study not in SEARCHES and not usable(sample.for_choosing().features):
        raise CitytwinError(
            f"The study '{study}' has nothing to compare: these buildings are alike in all of the "
            "paper's features. Load heights, units or a census."
        )
    which = f"a random {len(sample):,} of the " if len(sample) < len(rows) else ""
    why = ", to keep it short" if which else ""
    folds = " Test rows are left out, and the rest held out by district." * tests_left_out
    return sample, [f"On {which}{len(rows):,} {kind}{why}.{folds}"]


def headline(job: Job) -> Tables:
    predictions = ours_and_rules(job.trial, job.settings, job.run)
    rows, ours = compared(job.trial, predictions), predictions[OURS]
    if not len(rows):
        raise CitytwinError(
            f"Nothing could be predicted: no building with a record has a height, and without one "
            f"a fold needs {FEWEST_RECORDS} records to train on. Load points, or more records."
        )
    if missed := ours["floors"].isna().sum():
        job.notes.append(
            f"Not scored: {counted(missed, 'building')} without a height, with too few records "
            "to predict from."
        )
    known = job.trial.features[["building_id", "fold"]].assign(recorded_floors=job.trial.floors)
    held_out = ours.join(known).assign(
        scope=rows.loc[rows["model"] == OURS, "scope"],
        rule_floors=predictions[PAPER_RULE]["floors"],
        fitted_rule_floors=predictions[FITTED_RULE]["floors"],
    )
    return {
        "floor_scores": scores(rows).assign(features="all"),
        "floor_held_out": held_out[held_out["floors"].notna()],
        "floor_errors_by_count": errors.by_floor_count(rows),
        "floor_cumulative_errors": errors.cumulative(rows),
        "floor_rounding": errors.rounding(rows),
    }


def models(job: Job) -> Tables:
    _note_missing_features(job)
    predictions = ours_and_rules(job.trial, job.settings, job.run)
    predictions |= compare_regressors(job.trial, job.run)
    return {"floor_scores": scores(compared(job.trial, predictions)).assign(features="all")}


def features(job: Job) -> Tables:
    _note_missing_features(job)
    train = job.trial.for_choosing()
    ranks = rank_features(train)
    members, merges = subsets.describe_subsets(train, ranks)
    return {
        "floor_feature_ranks": ranks,
        "floor_feature_subsets": members,
        "floor_feature_linkage": merges,
        "floor_scores": _by_features(job, BOOSTING, subsets.compare_subsets(job.trial, job.run)),
    }


def curves(job: Job) -> Tables:
    return {"floor_validation_curves": tuning.validation_curves(job.trial, job.settings, job.run)}


def tune(job: Job) -> Tables:
    draws = tuning.tune(job.trial, job.draws, job.run)
    draws["settings"] = draws["settings"].map(json.dumps)
    defaults = draws.iloc[0]
    chosen = draws[draws["chosen"]].assign(
        default_rmse=defaults["rmse"], default_accuracy=defaults["accuracy"]
    )
    job.notes.append(
        "No draw beat the defaults, so builds use those."
        if defaults["chosen"]
        else "Builds and evaluations use the chosen settings from now on: build again."
    )
    return {"floor_tuning_draws": draws, TUNING: chosen}


def ablate(job: Job) -> Tables:
    filled = ablation.filled_groups(job.trial.features)
    if empty := [group for group in GROUPS if group not in filled]:
        job.notes.append(f"Skipped, as they are empty or constant: {listed(empty)}.")
    alone = _by_features(job, BOOSTING, ablation.each_group_alone(job.trial, job.run))
    lost = _by_features(job, OURS, ablation.each_group_lost(job.trial, job.settings, job.run))
    return {"floor_scores": pd.concat([alone, lost])}


def _by_features(job: Job, model: str, predictions: Predictions) -> pd.DataFrame:
    rows = scores(compared(job.trial, predictions))
    return rows.assign(features=rows["model"], model=model)


def _note_missing_features(job: Job) -> None:
    found = usable(job.trial.features)
    if missing := [name for name in GROUP_OF if name not in found]:
        job.notes.append(
            f"With {len(found)} of the paper's {len(GROUP_OF)} features. Empty or constant: "
            f"{listed(missing)}."
        )


STUDIES: dict[str, Callable[[Job], Tables]] = {
    "models": models,
    "features": features,
    "curves": curves,
    "tune": tune,
    "ablation": ablate,
}
