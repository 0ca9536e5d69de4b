"""One row a building: its floors. Also stores the models."""

import json
from functools import partial

import pandas as pd
import pyarrow as pa

from ml.floors import model
from ml.floors.predict import FOLDS, Models, fit_models, predict_floors
from transforms.buildings.floor_inputs import read_inputs
from transforms.step import Build
from transforms.tasks import run_tasks
from warehouse.messages import counted
from warehouse.schema import replace_table


def run(build: Build) -> None:
    rows = read_inputs(build.con)
    recorded, labels, number = (rows[name].to_numpy() for name in ("recorded", "label", "model"))
    in_parallel = partial(run_tasks, build)
    build.progress("Training the floor models", 0)
    models = fit_models(rows, labels, number, build.seed, in_parallel)
    build.progress("Predicting floors", 0.6)
    result = predict_floors(models, rows, recorded, number, in_parallel)
    result = result.assign(building_id=rows["building_id"], recorded_floors=recorded, model=number)
    replace_table(
        build.con, "floor_predictions", pa.Table.from_pandas(result, preserve_index=False)
    )
    replace_table(build.con, "floor_models", _as_rows(models))
    build.settings["floors"] = model.SETTINGS | {"folds": FOLDS}
    build.notes += _notes(result, rows["label"].count())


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


def _notes(result: pd.DataFrame, label_count: int) -> list[str]:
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
    checked = result.dropna(subset=["recorded_floors", "rule_floors"])
    if len(checked):
        ours, rule = (
            (checked[c] == checked["recorded_floors"]).mean() for c in ("floors", "rule_floors")
        )
        notes.append(
            f"Of {counted(len(checked), 'record')} with a height, {ours:.0%} agree with the "
            f"prediction, and {rule:.0%} with height / 2.65 m."
        )
    return notes
