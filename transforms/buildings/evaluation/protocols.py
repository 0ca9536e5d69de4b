"""Which records are scored, and how they are held out."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ml.floors.inputs import main_height
from ml.floors.study.cleaning import reasons_to_drop
from ml.floors.study.splits import district_folds, stratified_test_rows
from ml.floors.study.trial import NEVER, Trial
from transforms.buildings.evaluation.given_folds import read_folds
from transforms.buildings.floor_inputs import read_inputs
from transforms.step import Build
from warehouse.errors import CitytwinError
from warehouse.messages import counted, listed

FEWEST_RECORDS = 20


def make_trial(build: Build, protocol: str, folds: Path | None) -> Trial:
    """Its features carry building_id, and in `fold` the name that the user knows the fold by."""
    rows = read_inputs(build.con)
    places = build.con.execute("""
        SELECT building_id, id_key, x, y
        FROM buildings JOIN footprint_measures USING (building_id)
    """).df()
    places = places.set_index("building_id").loc[rows["building_id"]].set_axis(rows.index)
    if folds:
        rows["fold"] = _given_folds(build, folds, places["id_key"], rows["recorded"])
        rows = rows[rows["fold"].notna()]
    if unusable := int((rows["recorded"].notna() & rows["label"].isna()).sum()):
        build.notes.append(
            f"Left out as impossible or contradictory: {counted(unusable, 'record')}."
        )
    rows = rows[rows["label"].notna()]
    remedy = f"Check the ids in {folds}" if folds else "Load a register as records, then build"
    _require(len(rows), "have a usable floor count", remedy)
    if not folds:
        numbers, side = district_folds(*places.loc[rows.index, ["x", "y"]].to_numpy().T)
        rows = rows.assign(fold=numbers.astype(str))
    numbers = pd.factorize(rows["fold"], sort=True)[0] + 1
    features = rows.drop(columns=["recorded", "label"]).reset_index(drop=True)
    trial = Trial(features, rows["label"].to_numpy(), numbers, numbers, build.seed)
    if protocol == "paper":
        return _as_the_paper(build, trial)

    if len(trial.folds) < 2:
        remedy = f"Name two or more in {folds}" if folds else "Load records from a wider area"
        raise CitytwinError(f"All records are in one fold, so none can be held out. {remedy}.")
    sizes = np.bincount(numbers)[1:]
    source = f"as given in {folds.name}" if folds else f"made of {side:,} m blocks"
    build.notes.append(
        f"{counted(len(trial), 'record')} in {len(sizes)} folds of {sizes.min():,} to "
        f"{sizes.max():,}, {source}."
    )
    return trial


def _given_folds(build: Build, path: Path, keys: pd.Series, recorded: pd.Series) -> pd.Series:
    given = read_folds(path)
    matched = given[given["id_key"].isin(keys)]
    folds = keys.map(matched.dropna().set_index("id_key")["fold"])
    left_out = {
        "with no such building": len(given) - len(matched),
        "with no fold": matched["fold"].isna().sum(),
        "with no record": (folds.notna() & recorded.isna()).sum(),
    }
    if said := [f"{counted(count, 'row')} {why}" for why, count in left_out.items() if count]:
        build.notes.append(f"Left out of {path.name}: {listed(said)}.")
    return folds


def _as_the_paper(build: Build, trial: Trial) -> Trial:
    reasons = reasons_to_drop(trial.features, trial.floors)
    clean = trial.take(reasons == "")
    counts = pd.Series(reasons[reasons != ""]).value_counts()
    dropped = listed(f"{reason}: {count:,}" for reason, count in counts.items()) or "none"
    _require(
        len(clean), f"pass the paper's cleaning (dropped: {dropped})", "Use --protocol districts"
    )
    is_test = stratified_test_rows(main_height(clean.features), build.seed)
    build.notes.append(
        f"Cleaning kept {len(clean):,} of {counted(len(trial), 'record')}, and {is_test.sum():,} "
        f"of those are scored. Dropped: {dropped}."
    )
    features = clean.features.assign(fold="test")
    return replace(clean, features=features, fold=np.where(is_test, 1, NEVER))


def _require(count: int, having: str, remedy: str) -> None:
    if count < FEWEST_RECORDS:
        raise CitytwinError(
            f"An evaluation needs {FEWEST_RECORDS} buildings that {having}, and there are "
            f"{count}. {remedy}."
        )
