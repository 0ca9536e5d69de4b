"""Send each row of a file either to its table or to `rejects`."""

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.inserts import insert
from warehouse.loading.options import Source
from warehouse.messages import counted
from warehouse.readers.rows import Rows
from warehouse.schema import declared_tables
from warehouse.sql import identifier, lent, sql_file


def store_rows(
    con: DuckDBPyConnection,
    source: Source,
    rows: Rows,
    table: str,
    columns: dict[str, pa.Array],
    shapes: pa.ChunkedArray | None = None,
) -> None:
    """`columns` has `id` and `id_key`, and `row_key` if a duplicate is not just a repeated id."""
    count, file = len(rows.numbers), rows.table
    problems = np.full(count, None, dtype=object)
    problems[list(rows.problems)] = list(rows.problems.values())
    unmapped = [name for name in file.column_names if name not in source.mapping.values()]
    defaults = {
        "source_id": np.full(count, source.source_id),
        "row_number": rows.numbers,
        "row_key": columns["id_key"],
        "wkb": pa.nulls(count, pa.large_binary()) if shapes is None else shapes,
        "floors": pa.nulls(count, pa.float64()),
        "is_blank": columns.get("floors", pa.nulls(count)).is_null(),
        "problem": pa.array(problems, pa.string()),
        "extra_features": pa.nulls(count),
        "attributes": bundle({name: file[name] for name in unmapped}, count),
        "content": bundle({name: file[name] for name in file.column_names}, count),
    }
    with lent(con, "staged", pa.table(defaults | columns)):
        insert(con, sql_file(__package__, "reject_rows"))
        accepted = sql_file(__package__, "accepted_rows")
        stored = ", ".join(map(identifier, declared_tables()[table].columns))
        insert(con, f"INSERT INTO {table} SELECT {stored} FROM ({accepted}); DROP TABLE verdicts")
    _count(con, source, count)


def bundle(columns: dict[str, pa.Array | pa.ChunkedArray], length: int) -> pa.Array:
    """Columns as one struct, so that the user's names never become part of a statement."""
    return pa.table(columns).to_struct_array() if columns and length else pa.nulls(length)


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
