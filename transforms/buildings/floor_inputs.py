"""What the floor model is fed, in builds and in what-if queries alike."""

import json

import pandas as pd
from duckdb import DuckDBPyConnection

from ml.floors.inputs import COLUMNS, EXTRA
from ml.floors.model import FloorModel
from ml.floors.predict import ALL_RECORDS, FOLDS, Models
from ml.floors.rule import MOST_FLOORS
from warehouse.memory import spilling

BATCH = 50_000  # rows of JSON, parsed at once


def read_models(con: DuckDBPyConnection) -> Models:
    saved = con.execute("SELECT model, with_height, definition FROM floor_models").fetchall()
    return {(n, height): FloorModel.from_dict(json.loads(text)) for n, height, text in saved}


def read_inputs(con: DuckDBPyConnection) -> pd.DataFrame:
    """A row a building, in an order that does not depend on how its files were sorted."""
    query = f"""
        SELECT
            building_id,
            floors::DOUBLE AS recorded,
            CASE WHEN reviewed IS NOT NULL THEN reviewed
                WHEN floors BETWEEN 1 AND {MOST_FLOORS} AND other_floors IS NULL THEN floors
            END::DOUBLE AS label,
            -- By the id alone, so that no record can move a building to another fold.
            CASE WHEN coalesce(floors, reviewed) IS NULL THEN {ALL_RECORDS}
                ELSE 1 + md5_number_lower(id_key) % {FOLDS}
            END::INTEGER AS model,
            {", ".join(COLUMNS)},
            extra_features
        FROM building_features
        JOIN floor_context USING (building_id)
        JOIN (SELECT building_id, id_key, given_floors AS floors, other_floors FROM buildings)
            USING (building_id)
        LEFT JOIN (SELECT building_id, floors AS reviewed FROM reviewed_floors) USING (building_id)
        ORDER BY id_key
    """
    rows = read_frame(con, query)
    extra = rows.pop("extra_features").dropna()
    batches = (extra.iloc[start : start + BATCH] for start in range(0, len(extra) or 1, BATCH))
    named = pd.concat(pd.DataFrame(map(json.loads, each), index=each.index) for each in batches)
    return rows.join(named.sort_index(axis=1).add_prefix(EXTRA))


def read_frame(con: DuckDBPyConnection, query: str) -> pd.DataFrame:
    """Through Arrow, a column at a time: df() holds the rows twice, and each text as an object."""
    with spilling(con):
        table = con.execute(query).to_arrow_table()
    columns = dict(zip(table.column_names, table.columns, strict=True))
    del table
    series = {name: columns.pop(name).combine_chunks().to_pandas() for name in list(columns)}
    return pd.DataFrame(series, copy=False)
