"""Load footprints and registers. Both say things about buildings, and share one table."""

import numpy as np
import pyarrow as pa
import shapely
from duckdb import DuckDBPyConnection

from warehouse.crs import horizontal_unit
from warehouse.errors import CitytwinError
from warehouse.loading.fields import read_fields
from warehouse.loading.footprints import ids_from_places, read_footprints
from warehouse.loading.ids import id_keys
from warehouse.loading.options import LoadOptions, Source
from warehouse.loading.roles import choose_columns, find_column, names_for
from warehouse.loading.values import as_text
from warehouse.messages import Progress, counted, listed
from warehouse.readers import parquet, sheets
from warehouse.readers.rows import Rows
from warehouse.sql import sql_file

LARGEST_SHEET_BYTES = 2**30  # a national register is some hundreds of MB


def load_rows(
    con: DuckDBPyConnection, sources: list[Source], options: LoadOptions, progress: Progress
) -> None:
    for done, source in enumerate(sources):
        progress(f"Loading {source.path.name}", done / len(sources))
        (_load_footprints if source.kind == "buildings" else _load_records)(con, source, options)


def _load_footprints(con: DuckDBPyConnection, source: Source, options: LoadOptions) -> None:
    if source.path.suffix.lower() in parquet.SUFFIXES:
        rows = parquet.read_parquet(source.path, with_geometry=True)
    else:
        from warehouse.readers.vector import read_vector  # GDAL is slow to import

        rows = read_vector(source.path, options.layer)
    source.mapping = choose_columns(
        source.path, "buildings", rows.table.column_names, options.mapping
    )
    shapes, placement = read_footprints(con, source, rows, options.crs)
    if "id" in source.mapping:
        ids = as_text(rows.table[source.mapping["id"]])
    else:
        ids = pa.array(ids_from_places(shapes), pa.string())
        source.notes.append(
            "It has no id column, so each building is named for its place. To match a register, "
            "load it again with --map id=COLUMN."
        )
    in_feet = placement is not None and horizontal_unit(placement.source) != 1
    _store(con, source, options, rows, ids, shapely.to_wkb(shapes), in_feet)


def _load_records(con: DuckDBPyConnection, source: Source, options: LoadOptions) -> None:
    rows = _read_register(source, options)
    columns = rows.table.column_names
    source.mapping = choose_columns(source.path, "records", columns, options.mapping)
    unused = set(columns) - set(source.mapping.values()) - set(options.features)
    for role in ("id", "floors"):
        if role not in source.mapping and (
            role == "id" or (unused and role not in options.mapping)
        ):
            way_out = ", or say that there is none with --map floors=" * (role == "floors")
            raise CitytwinError(
                f"{source.path} has no column named {role}. Name it with --map {role}=COLUMN"
                f"{way_out}. Its columns: {listed(columns)}."
            )
    if not len(rows.numbers):
        raise CitytwinError(f"{source.path} has a header but no rows. Export it again.")
    ids = as_text(rows.table[source.mapping["id"]])
    _store(con, source, options, rows, ids, np.full(len(ids), None), in_feet=False)


def _read_register(source: Source, options: LoadOptions) -> Rows:
    path, suffix = source.path, source.path.suffix.lower()
    if suffix in parquet.SUFFIXES:
        return parquet.read_parquet(path, with_geometry=False)
    if path.stat().st_size > LARGEST_SHEET_BYTES:
        raise CitytwinError(f"{path} is over 1 GiB. Split it, or save it as Parquet.")
    id_names = names_for("id", options.mapping)
    if suffix in sheets.WORKBOOK_SUFFIXES:
        return sheets.read_workbook(path, id_names, options.layer)
    if suffix in sheets.TEXT_SUFFIXES:
        return sheets.read_csv(path, id_names)
    raise CitytwinError(f"{path} is not a register format. Save it as CSV, XLSX or Parquet.")


def _store(
    con: DuckDBPyConnection,
    source: Source,
    options: LoadOptions,
    rows: Rows,
    ids: pa.Array,
    wkb: np.ndarray,
    in_feet: bool,
) -> None:
    source.layer = rows.layer
    table = rows.table
    features = [
        find_column(source.path, table.column_names, name, "--feature") for name in options.features
    ]
    if source.mapping.get("floors") in features:
        raise CitytwinError(
            f"{source.path}: {source.mapping['floors']} holds the floors to predict, so it cannot "
            "be a --feature too. Leave that option out."
        )
    fields = read_fields(con, source, options, rows, in_feet)
    problems = np.full(len(ids), None, dtype=object)
    problems[list(rows.problems)] = list(rows.problems.values())
    unmapped = [name for name in table.column_names if name not in source.mapping.values()]
    staged = pa.table(
        {
            "source_id": np.full(len(ids), source.source_id),
            "row_number": rows.numbers,
            "building_id": ids,
            "id_key": id_keys(ids),
            "wkb": pa.array(wkb, pa.large_binary()),
            "problem": pa.array(problems, pa.string()),
            "extra_features": _bundle({name: as_text(table[name]) for name in features}, len(ids)),
            "attributes": _bundle({name: table[name] for name in unmapped}, len(ids)),
            "content": _bundle({name: table[name] for name in table.column_names}, len(ids)),
            **fields,
        }
    )
    con.register("staged", staged)
    con.execute(sql_file(__package__, "store_rows"))
    con.unregister("staged")
    _count(con, source, len(ids))


def _bundle(columns: dict[str, pa.Array | pa.ChunkedArray], length: int) -> pa.Array:
    """Columns as one struct, so that the user's names never become part of a statement."""
    return pa.table(columns).to_struct_array() if columns else pa.nulls(length)


def _count(con: DuckDBPyConnection, source: Source, total: int) -> None:
    causes = con.execute(
        """SELECT cause, count(*), min(row_number), arg_min(reason, row_number)
        FROM rejects WHERE source_id = ? GROUP BY cause ORDER BY cause""",
        [source.source_id],
    ).fetchall()
    source.rejected_count = sum(count for _, count, _, _ in causes)
    source.row_count = total - source.rejected_count
    if total and not source.row_count:
        _, _, row, reason = causes[0]
        raise CitytwinError(
            f"{source.path} has no usable row (row {row}: {reason}). Check that it is the right "
            "file, and the columns named with --map."
        )
    for cause, count, row, reason in causes:
        source.notes.append(f"Rejected {counted(count, cause + ' row')} (row {row}: {reason}).")
