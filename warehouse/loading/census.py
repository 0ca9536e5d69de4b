"""Load neighbourhoods: polygons, or a table that is joined to them by code."""

import math

import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from warehouse.loading.fields import number_field, text_field
from warehouse.loading.ids import id_keys
from warehouse.loading.options import LoadOptions, Source
from warehouse.loading.polygons import ids_from_places, read_polygons
from warehouse.loading.reading import map_roles, read_shapes, read_table
from warehouse.loading.roles import ROLES
from warehouse.loading.staging import store_rows
from warehouse.messages import listed
from warehouse.readers.parquet import is_plain_parquet
from warehouse.readers.tables import SHEET_SUFFIXES

MEASURES = [role for role in ROLES["census"] if role != "id"]


def load_census(con: DuckDBPyConnection, source: Source, options: LoadOptions) -> None:
    if source.path.suffix.lower() in SHEET_SUFFIXES or is_plain_parquet(source.path):
        rows, shapes = read_table(source, options, "id"), None
        map_roles(source, options, rows, needed="id")
    else:
        rows = read_shapes(source.path, options.layer)
        map_roles(source, options, rows)
        shapes, _ = read_polygons(con, source, rows, options.crs, widest=math.inf)
    ids = text_field(source, rows, "id")
    if shapes is not None and "id" not in source.mapping:
        ids = pa.array(ids_from_places(shapes), pa.string())
    values = {
        role: pa.array(number_field(con, source, rows, role), from_pandas=True) for role in MEASURES
    }
    if lacking := [role for role, column in values.items() if column.null_count == len(column)]:
        source.notes.append(f"It gives no {listed(lacking)}. Map a column, or load a table too.")
    if 0 < (pc.max(values["multi_household"]).as_py() or 0) <= 1:
        source.notes.append(
            f"{source.mapping['multi_household']} is read as percent, but none is over 1. A cell "
            "that shows 40% holds 0.4: if these do, multiply them by 100 and load it again."
        )
    columns = values | {"id": ids, "census_id": ids, "id_key": id_keys(ids)}
    # CBS lists a neighbourhood's water under the same code, without figures.
    columns["is_blank"] = pc.coalesce(*values.values()).is_null()
    store_rows(con, source, rows, "census_rows", columns, shapes)
