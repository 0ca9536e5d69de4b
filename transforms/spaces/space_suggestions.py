"""Suggest a function for each room from the other rooms of its model."""

import numpy as np
import pyarrow as pa

from ml.spaces.functions import function_probabilities, room_description
from transforms.spaces.feature_columns import feature_columns
from transforms.step import Build
from warehouse.schema import replace_table


def run(build: Build) -> None:
    ids, models, features = feature_columns(build.con)
    functions = build.con.sql("""
        SELECT coalesce(function, '') AS f FROM space_functions JOIN spaces USING (space_id)
        ORDER BY model, space_id
    """).fetchnumpy()["f"]
    points = room_description(features)
    best, confidence, score = np.full(len(ids), None), *np.full((2, len(ids)), np.nan)
    for rows in np.split(np.arange(len(ids)), np.flatnonzero(models[1:] != models[:-1]) + 1):
        known, rest = rows[functions[rows] != ""], rows[functions[rows] == ""]
        names, labels = np.unique(functions[known], return_inverse=True)
        if len(names) > 1:
            p, both = function_probabilities(points[known], labels, points[rest]), [*known, *rest]
            best[both], confidence[both] = names[p.argmax(axis=1)], p.max(axis=1)
            score[known] = confidence[known] - p[np.arange(len(known)), labels]
    columns = {"suggested_function": best, "confidence": confidence, "mislabel_score": score}
    arrays = {name: pa.array(values, from_pandas=True) for name, values in columns.items()}
    replace_table(build.con, "space_suggestions", pa.table({"space_id": ids} | arrays))
