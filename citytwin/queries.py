"""Users' queries: read-only, with spatial and our functions at hand, and errors in plain words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from citytwin.reviews import show_waiting
from warehouse.connection import connect_read_only, load_spatial
from warehouse.errors import CitytwinError
from warehouse.schema import declared_tables

if TYPE_CHECKING:
    import pandas as pd

WRITING = (duckdb.StatementType.COPY, duckdb.StatementType.EXPORT)
FUNCTIONS = {  # each is imported only by a query that names it
    "predict_floors": "transforms.buildings.floor_function",
    "dissimilarity": "transforms.objects.dissimilarity_function",
    "affinity_propagation": "transforms.spaces.affinity_function",
}


def connect_for_queries(
    path: Path, wait: float | None = None, spatial: bool = True
) -> DuckDBPyConnection:
    con = connect_read_only(path, wait)
    try:
        if spatial:
            add_spatial(con)
        show_waiting(con, path)
    except BaseException:
        con.close()
        raise
    return con


def add_spatial(con: DuckDBPyConnection) -> None:
    load_spatial(con)
    # DuckDB's own distance is 0 between shapes that have two edges on one line.
    con.execute("CREATE OR REPLACE TEMP MACRO ST_Distance(a, b) AS ST_Distance_GEOS(a, b)")


@contextmanager
def querying(
    path: Path, query: str, parameters: Any = None, wait: float | None = None, spatial: bool = True
) -> Iterator[tuple[DuckDBPyConnection, DuckDBPyRelation]]:
    """Without `spatial`, the extension loads only if the query needs it. Checking its signature
    takes longer than most queries do."""
    spatial = spatial or bool(re.search(r"\bst_|duckdb_|;\s*\S", query, re.IGNORECASE))
    with ExitStack() as stack:
        con = stack.enter_context(connect_for_queries(path, wait, spatial))
        # Else a mistyped table name could be taken for one of this module's variables.
        con.execute("SET python_enable_replacements = false")
        try:
            if any(statement.type in WRITING for statement in con.extract_statements(query)):
                raise CitytwinError(
                    "Queries write no files, as one could replace the warehouse or a source. "
                    f"Use: citytwin export {path} QUERY OUT"
                )
            for name, module in FUNCTIONS.items():
                if name in query.lower():
                    provide = getattr(import_module(module), module.rpartition(".")[2])
                    stack.enter_context(provide(con))
            try:
                rows = con.sql(query, params=parameters)
            except duckdb.Error:
                if spatial:
                    raise
                add_spatial(con)  # a view, a macro or a file's reader may need it
                rows = con.sql(query, params=parameters)
            yield con, con.sql("SELECT 'done' AS result") if rows is None else rows
        except duckdb.Error as error:
            raise CitytwinError(_explain(path, str(error))) from error


def as_frame(rows: DuckDBPyRelation) -> pd.DataFrame:
    frame = rows.df()
    for name, kind in zip(frame.columns, rows.types, strict=True):
        if str(kind).startswith("GEOMETRY"):
            import shapely

            wkb = [bytes(v) if isinstance(v, bytes | bytearray) else None for v in frame[name]]
            frame[name] = shapely.from_wkb(wkb)
    return frame


def explain_missing(path: Path, table: str) -> str | None:
    return f"It is made by: citytwin build {path}" if table.lower() in declared_tables() else None


def _explain(path: Path, message: str) -> str:
    if ours := re.search(r"CitytwinError: (.*)", message):  # raised inside a UDF
        return ours[1]
    missing = re.search(r"Table with name (\w+) does not exist", message)
    if missing and (remedy := explain_missing(path, missing[1])):
        return f"{path} has no table {missing[1]} yet. {remedy}"
    if "read-only mode" in message:
        return (
            f"Queries cannot change {path}. To keep a result, export it; to add tables of your "
            "own, open the file in a DuckDB client."
        )
    return f"The query failed. {message}"
