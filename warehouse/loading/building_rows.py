"""Load footprints and registers. Both say things about buildings, and share one table."""

import pyarrow as pa
from duckdb import DuckDBPyConnection

from warehouse.crs import horizontal_unit
from warehouse.errors import CitytwinError
from warehouse.loading.fields import building_fields, feature_field
from warehouse.loading.ids import id_keys
from warehouse.loading.options import LoadOptions, Source
from warehouse.loading.polygons import ids_from_places, read_polygons
from warehouse.loading.reading import map_roles, read_shapes, read_table
from warehouse.loading.roles import find_column
from warehouse.loading.solids import store_solids
from warehouse.loading.staging import bundle, store_rows
from warehouse.loading.values import as_text
from warehouse.messages import counted, listed
from warehouse.readers.rows import Rows


def load_buildings(con: DuckDBPyConnection, source: Source, options: LoadOptions) -> None:
    rows = read_shapes(source.path, options.layer)
    map_roles(source, options, rows)
    shapes, placement = read_polygons(con, source, rows, options.crs)
    if "id" in source.mapping:
        ids = as_text(rows.table[source.mapping["id"]])
    else:
        ids = pa.array(ids_from_places(shapes), pa.string())
        source.notes.append(
            "It has no id column, so each building is named for its place. To match a register, "
            "load it again with --map id=COLUMN."
        )
    in_feet = placement is not None and horizontal_unit(placement.source) != 1
    _store(con, source, options, rows, ids, shapes, in_feet)
    if "id" in source.mapping and len(ids) > max(10, 2 * len(ids.unique()) + ids.null_count):
        raise CitytwinError(
            f"{source.path}: most values of {source.mapping['id']} repeat, so it is no id. Name "
            "another column with --map id=COLUMN, or name buildings for their place with --map id=."
        )
    if rows.solids is not None and placement:
        store_solids(con, source, options, rows, placement)


def load_records(con: DuckDBPyConnection, source: Source, options: LoadOptions) -> None:
    rows = read_table(source, options, "id")
    map_roles(source, options, rows, needed="id")
    columns = rows.table.column_names
    unused = len(columns) > len(source.mapping) + len(options.features)
    if unused and "floors" not in {*source.mapping, *options.mapping}:
        raise CitytwinError(
            f"{source.path} has no column named floors. Name it with --map floors=COLUMN, or say "
            f"that there is none with --map floors=. Its columns: {listed(columns)}."
        )
    _store(con, source, options, rows, as_text(rows.table[source.mapping["id"]]))
    if "floors" in source.mapping and (
        blank := as_text(rows.table[source.mapping["floors"]]).null_count
    ):
        source.notes.append(
            f"{source.mapping['floors']} is blank or an error in {counted(blank, 'row')}."
        )


def _store(
    con: DuckDBPyConnection,
    source: Source,
    options: LoadOptions,
    rows: Rows,
    ids: pa.Array,
    shapes: pa.ChunkedArray | None = None,
    in_feet: bool = False,
) -> None:
    names = rows.table.column_names
    features = [find_column(source.path, names, name, "--feature") for name in options.features]
    if source.mapping.get("floors") in features:
        raise CitytwinError(
            f"{source.path}: {source.mapping['floors']} holds the floors to predict, so it cannot "
            "be a --feature too. Leave that option out."
        )
    columns = building_fields(con, source, options, rows, in_feet) | {
        "id": ids,
        "building_id": ids,
        "id_key": id_keys(ids),
        "extra_features": bundle(
            {name: feature_field(source, rows, name) for name in features}, len(ids)
        ),
    }
    store_rows(con, source, rows, "building_rows", columns, shapes)
