"""Between Arrow tables and the arrays that `ml` takes and gives."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import shapely
from duckdb import DuckDBPyConnection

from warehouse.inserts import insert


def as_columns(rows: pa.Table) -> dict[str, np.ndarray]:
    return {name: rows[name].to_numpy() for name in rows.column_names}


def shape_rows(columns: Mapping[str, np.ndarray]) -> pa.Table:
    """`shape` becomes `wkb`, and NaN becomes NULL."""
    plain = {name: pa.array(v, from_pandas=True) for name, v in columns.items() if name != "shape"}
    return pa.table(plain | {"wkb": pa.array(shapely.to_wkb(columns["shape"]), pa.binary())})


def append_shapes(con: DuckDBPyConnection, table: str, arrow_rows: pa.Table) -> None:
    insert(
        con,
        f"""
        INSERT INTO {table} BY NAME
        SELECT * EXCLUDE wkb, ST_GeomFromWKB(wkb) AS geom FROM arrow_rows
        ORDER BY ST_XMin(geom), ST_YMin(geom)
    """,
        arrow_rows,
    )


def as_rows(ids: pa.Array, columns: dict[str, np.ndarray]) -> pa.Table:
    """What `ml` returns for some buildings, as a table in which NaN is NULL."""
    arrays = {
        name: pa.array(values, pa.string() if values.dtype == object else None, from_pandas=True)
        for name, values in columns.items()
    }
    return pa.table({"building_id": ids} | arrays)
