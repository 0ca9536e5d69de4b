"""Suggest a function for each room from the other rooms of its model, and doubt its own."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from ml.spaces.functions import (
    MOST_EXAMPLES,
    Classifier,
    Rooms,
    choose_examples,
    describe,
    mislabel_scores,
)
from ml.spaces.scaling import Columns
from transforms.spaces.feature_columns import feature_columns
from transforms.step import Build
from transforms.tasks import run_tasks
from warehouse.messages import counted
from warehouse.room_names import PLACEHOLDERS
from warehouse.schema import replace_table

UNNAMED = ""
ROOMS = """
    SELECT coalesce(function, '') AS function, coalesce(origin = 'table', false) AS from_table,
        ST_AsWKB(footprint) AS wkb
    FROM spaces JOIN space_functions USING (space_id) SEMI JOIN space_features USING (space_id)
    ORDER BY model, space_id
"""


def run(build: Build) -> None:
    ids, models, features = feature_columns(build.con)
    rooms = build.con.sql(ROOMS).to_arrow_table()
    functions, from_table, wkb = (column.to_numpy() for column in rooms.columns)
    each_model = np.split(np.arange(len(ids)), np.flatnonzero(models[1:] != models[:-1]) + 1)
    taught = [rows for rows in each_model if len(set(functions[rows]) - {UNNAMED}) > 1]
    jobs = (
        (_at(features, rows), wkb[rows], functions[rows], from_table[rows], build.seed)
        for rows in taught
    )
    found = pd.DataFrame({"space_id": ids})
    parts = []
    for rows, part in zip(taught, run_tasks(build, judge_model, jobs), strict=True):
        build.progress("Suggesting functions", rows[0] / len(ids))
        parts.append(part.set_axis(rows[part.index]).assign(learned_from="own model"))
    if not taught:
        build.notes.append(
            "No model has rooms of two functions to learn from. Give some with load functions."
        )
    elif len(rest := np.setdiff1d(np.arange(len(ids)), np.concatenate(taught))):
        # One vocabulary: that of the models which a table covers, if it covers any.
        teachers = np.concatenate([rows for rows in taught if from_table[rows].any()] or taught)
        teachers = teachers[functions[teachers] != UNNAMED]
        parts.append(_borrow(features, functions, teachers, rest, build.seed))
        build.notes.append(
            f"The suggestions for {counted(len(set(models[rest])), 'model')} with too few names "
            "are learned from other models, which is far less reliable."
        )
    found = found.join(pd.concat(parts)) if parts else found
    replace_table(build.con, "space_suggestions", pa.Table.from_pandas(found, preserve_index=False))


def judge_model(
    features: Columns, wkb: np.ndarray, functions: np.ndarray, from_table: np.ndarray, seed: int
) -> pd.DataFrame:
    """Suggestion, confidence and mislabel score, indexed by the room's row."""
    rooms = describe(features, _places(wkb))
    named = np.flatnonzero(functions != UNNAMED)
    examples = named[choose_examples(functions[named], seed)]
    classifier = Classifier(rooms.at(examples), functions[examples])
    names = pd.Index(classifier.functions)
    akin = _sharing_a_word(classifier.functions)
    _, which, counts = np.unique(functions, return_inverse=True, return_counts=True)
    namesakes = counts[which] - 1
    others = np.setdiff1d(np.arange(len(functions)), examples)
    batches, parts = _predicted(classifier, rooms, others), []
    for rows, chances in chain([(examples, classifier.held_out)], batches):
        own = names.get_indexer(functions[rows])
        # A table's words are meant as they stand.
        agrees = np.where(from_table[rows, None], own[:, None] == np.arange(len(names)), akin[own])
        # A function may be missing from the examples, if there are thousands of functions.
        doubt = np.where(own < 0, 0, mislabel_scores(chances, agrees, namesakes[rows]))
        parts.append(_best(classifier, rows, chances).assign(mislabel_score=doubt))
    found = pd.concat(parts).sort_index()
    found.loc[functions == UNNAMED, "mislabel_score"] = np.nan
    return found.round(6)


def _borrow(
    features: Columns, functions: np.ndarray, teachers: np.ndarray, rest: np.ndarray, seed: int
) -> pd.DataFrame:
    rooms = describe(features, np.zeros((len(functions), 2)))
    examples = teachers[choose_examples(functions[teachers], seed)]
    classifier = Classifier(rooms.at(examples), functions[examples])
    found = pd.concat(_best(classifier, *each) for each in _predicted(classifier, rooms, rest))
    return found.assign(learned_from="other models")


def _predicted(
    classifier: Classifier, rooms: Rooms, rows: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for start in range(0, len(rows), MOST_EXAMPLES):
        batch = rows[start : start + MOST_EXAMPLES]
        yield batch, classifier.predict(rooms.at(batch))


def _best(classifier: Classifier, rows: np.ndarray, chances: np.ndarray) -> pd.DataFrame:
    best = classifier.functions[chances.argmax(axis=1)]
    return pd.DataFrame({"suggested_function": best, "confidence": chances.max(axis=1)}, rows)


def _sharing_a_word(names: np.ndarray) -> np.ndarray:
    """'office smith' that looks like an 'office', or 'wc men' like 'wc women', is no mislabel."""
    vague = set(PLACEHOLDERS.split("|"))
    words = [set(name.split()) - vague or {name} for name in names]
    return np.array([[not a.isdisjoint(b) for b in words] for a in words])


def _places(wkb: np.ndarray) -> np.ndarray:
    """The rooms' middles, turned so that most walls run along the axes. NaN without a shape."""
    shapes = shapely.from_wkb(wkb)
    corners, owner = shapely.get_coordinates(shapes, return_index=True)
    sides = np.diff(corners @ [1, 1j])[owner[1:] == owner[:-1]]
    turn = np.angle((np.abs(sides) * np.exp(4j * np.angle(sides))).sum()) / 4
    middles = shapely.bounds(shapely.centroid(shapes))[:, :2] @ [1, 1j] * np.exp(-1j * turn)
    return np.column_stack([middles.real, middles.imag])


def _at(features: Columns, rows: np.ndarray) -> Columns:
    return {name: values[rows] for name, values in features.items()}
