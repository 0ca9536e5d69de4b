"""One row a building: its floors. Also stores the models."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from ml.floors import model
from ml.floors.predict import ALL_RECORDS, FOLDS, MOST_RECORDS, Models, fit_models, predict_floors
from ml.floors.rule import PAPER_STOREY, HeightRule
from transforms.buildings.evaluation.store import tuned_settings
from transforms.buildings.floor_inputs import read_inputs
from transforms.step import Build
from transforms.tasks import run_tasks
from warehouse.memory import spilling
from warehouse.messages import counted, listed
from warehouse.schema import replace_table

ENOUGH_OF_ITS_OWN = 200  # records, from which a town's own model beats a loaded one


def run(build: Build) -> None:
    _predict(build)
    pa.default_memory_pool().release_unused()  # or later steps would come on top of its rows


def _predict(build: Build) -> None:
    rows = read_inputs(build.con)
    recorded, labels, number = (rows[name].to_numpy() for name in ("recorded", "label", "model"))
    in_parallel = partial(run_tasks, build)
    if models := _loaded_models(build, rows):
        number = np.full(len(rows), ALL_RECORDS)
    else:
        build.progress("Training the floor models", 0)
        if settings := tuned_settings(build.con):
            build.notes.append("Using the settings that evaluate tuned.")
        if rows["label"].count() > MOST_RECORDS:
            build.notes.append(
                f"Each model learns from at most {MOST_RECORDS:,} records: those of the tallest "
                "buildings, and a random draw of the rest."
            )
        models = fit_models(rows, labels, number, build.seed, in_parallel, settings)
        build.settings["floors"] = {"folds": FOLDS} | _trained_with(models)
    build.progress("Predicting floors", 0.6)
    result = predict_floors(models, rows, recorded, number, in_parallel)
    result = result.assign(building_id=rows["building_id"], recorded_floors=recorded, model=number)
    table = pa.Table.from_pandas(result, preserve_index=False)
    with spilling(build.con):
        replace_table(build.con, "floor_predictions", table)
    replace_table(build.con, "floor_models", _as_rows(models))
    build.notes += _method_notes(result, rows["label"].count())
    build.notes += _agreement_notes(result, rows["use_class"] == "other")


def _trained_with(models: Models) -> dict[str, object]:
    trees = models[ALL_RECORDS, True].trees
    return dict(trees.params) if trees else {}


def _loaded_models(build: Build, rows: pd.DataFrame) -> Models:
    saved = build.con.execute("""
        SELECT path, with_height, definition FROM loaded_models JOIN sources USING (source_id)
        QUALIFY source_id = max(source_id) OVER () ORDER BY with_height DESC
    """).fetchall()
    if not saved:
        return {}
    path = saved[0][0]
    if rows["label"].count() >= ENOUGH_OF_ITS_OWN:
        build.notes.append(f"{path} is not used: there are enough records here to train on.")
        return {}
    models = {
        (ALL_RECORDS, with_height): model.FloorModel.from_dict(json.loads(text) | {"loaded": True})
        for _, with_height, text in saved
    }
    build.settings["floors"] = {"model": path}
    build.notes.append(f"Using the model in {path}.")
    encoding = models[ALL_RECORDS, saved[0][1]].encoding
    if encoding and (missing := encoding.missing_from(rows)):
        build.notes.append(f"It learned from features that are missing here: {listed(missing)}.")
    # A model from a town without heights has none for buildings that have one.
    return {(ALL_RECORDS, True): model.FloorModel(HeightRule())} | models


def _as_rows(models: Models) -> pa.Table:
    return pa.Table.from_pylist(
        [
            {
                "model": number,
                "with_height": with_height,
                "method": each.method or "none",
                "definition": json.dumps(each.to_dict()),
            }
            for (number, with_height), each in models.items()
        ]
    )


def _method_notes(result: pd.DataFrame, label_count: int) -> list[str]:
    methods = result["method"].value_counts()
    notes = [
        f"{counted(n, 'building')} by {name}." for name, n in methods.items() if name != "none"
    ]
    if any("rule" in name for name in methods.index):
        notes.append(
            f"Boosting needs {model.FEWEST_RECORDS} other buildings with both a height and a "
            f"floor count; {label_count:,} have a floor count. Load more as records."
        )
    if "none" in methods:
        notes.append(
            f"No floors for {counted(methods['none'], 'building')} without a height. Load points, "
            "or map a height column."
        )
    if beyond := result["out_of_range"].count():
        notes.append(
            f"{counted(beyond, 'building')} beyond the range that the model learned from: "
            "see out_of_range."
        )
    return notes


def _agreement_notes(result: pd.DataFrame, is_other: pd.Series) -> list[str]:
    notes = []
    checked = result.dropna(subset=["recorded_floors", "rule_floors"])
    for other, rows in checked.groupby(is_other):
        ours, rule = (rows[c].eq(rows["recorded_floors"]).mean() for c in ("floors", "rule_floors"))
        who = "Buildings that are not homes" if other else "Homes, and buildings of unknown use"
        notes.append(
            f"{who}: {ours:.0%} of {counted(len(rows), 'record')} agree with the prediction, and "
            f"{rule:.0%} with height / {PAPER_STOREY} m."
        )
    return notes
