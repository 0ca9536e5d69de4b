"""space_features as arrays, for ml.spaces.scaling to turn into a matrix."""

import numpy as np
from duckdb import DuckDBPyConnection

from ml.spaces.scaling import Columns
from transforms.arrays import as_columns


def feature_columns(con: DuckDBPyConnection) -> tuple[np.ndarray, np.ndarray, Columns]:
    """Each room's space_id, its model and its features, in order of model and space_id."""
    rows = con.sql("""
        SELECT model, space_features.* FROM space_features JOIN spaces USING (space_id)
        ORDER BY model, space_id
    """).to_arrow_table()
    columns = as_columns(rows)
    ids, models = columns.pop("space_id"), columns.pop("model")
    return ids, models, {name: values.astype(float) for name, values in columns.items()}
