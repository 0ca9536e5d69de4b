"""Load cadastral units: the dwellings, shops and offices in each building."""

import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from warehouse.loading.fields import number_field, text_field, use_fields
from warehouse.loading.ids import id_keys
from warehouse.loading.options import LoadOptions, Source
from warehouse.loading.reading import map_roles, read_table
from warehouse.loading.staging import store_rows


def load_units(con: DuckDBPyConnection, source: Source, options: LoadOptions) -> None:
    rows = read_table(source, options, "building_id")
    map_roles(source, options, rows, needed="building_id")
    buildings, units = (text_field(source, rows, role) for role in ("building_id", "id"))
    building_keys, unit_keys = id_keys(buildings), id_keys(units)
    columns = use_fields(source, options, rows) | {
        "id": buildings,
        "building_id": buildings,
        "id_key": building_keys,
        "unit_id": units,
        # NULL without a unit id: two flats of one size in one building are no duplicates.
        "row_key": pc.binary_join_element_wise(building_keys, unit_keys, " "),
        "net_area": pa.array(number_field(con, source, rows, "net_area"), from_pandas=True),
    }
    store_rows(con, source, rows, "units", columns)
