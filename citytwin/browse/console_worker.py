"""The console's process: it answers request.json in its working folder, and ends."""

import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from citytwin.browse.console import Limits, out_of_memory
from citytwin.queries import querying
from warehouse.errors import CitytwinError
from warehouse.messages import listed
from warehouse.sql import literal, scalar

LONGEST_MESSAGE = 2_000
NO_FILES = "The console cannot reach files or the network. Bring data in with citytwin load."
HARMLESS = {  # table functions. The warehouse's own macros are allowed too
    *("range", "generate_series", "unnest", "repeat", "json_each", "json_tree", "histogram"),
    *("histogram_values", "st_generatepoints", "pragma_table_info", "test_all_types"),
    *("duckdb_tables", "duckdb_views", "duckdb_columns", "duckdb_functions"),
}


@contextmanager
def guarded(path: Path, query: str, limits: Limits) -> Iterator[duckdb.DuckDBPyConnection]:
    # As a mere string, the query gets the functions that it names, and does not run yet.
    with querying(path, f"SELECT {literal(query)}") as (con, _):
        con.execute(f"""
            SET memory_limit = '{limits.memory_mb}MB';
            SET temp_directory = '';
            SET autoload_known_extensions = false;
            SET allow_persistent_secrets = false;
            SET enable_external_access = false;
            SET lock_configuration = true
        """)
        yield con


def select(con: duckdb.DuckDBPyConnection, query: str, limits: Limits) -> pa.Table:
    """On a guarded connection. One row more than the limit, if there are so many."""
    try:
        # Only now: merely parsing some PRAGMAs reads files.
        statements = con.extract_statements(query)
        if [each.type for each in statements] != [duckdb.StatementType.SELECT]:
            hint = " A PIVOT must list its values, as in ON kind IN ('a', 'b')."
            raise CitytwinError(
                "The console runs one SELECT at a time, and changes nothing."
                + hint * ("pivot" in query.lower())
            )
        _check_functions(con, statements[0].query)
        return con.sql(query).select("*").limit(limits.rows + 1).to_arrow_table()
    except duckdb.PermissionException as error:
        raise CitytwinError(NO_FILES) from error
    except duckdb.OutOfMemoryException as error:
        raise CitytwinError(out_of_memory(limits)) from error


def _check_functions(con: duckdb.DuckDBPyConnection, query: str) -> None:
    """The settings do not bind them all: some change settings, and GDAL and PROJ open files."""
    called: set[str] = set()

    def note(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("type") == "TABLE_FUNCTION":
            called.add(node["function"]["function_name"].lower())
        if str(node.get("function_name")).lower() == "st_transform":
            _check_systems(node["children"])
        return node

    tree = json.loads(scalar(con, f"SELECT json_serialize_sql({literal(query)})"), object_hook=note)
    if tree["error"]:
        raise CitytwinError(f"The console cannot check this query. {tree['error_message']}")
    if others := called - HARMLESS:
        macros = "FROM duckdb_functions() WHERE function_type = 'table_macro' AND NOT internal"
        others -= {
            name for (name,) in con.execute(f"SELECT lower(function_name) {macros}").fetchall()
        }
    if others:
        raise CitytwinError(f"{listed(sorted(others))} cannot be used here. {NO_FILES}")


def _check_systems(arguments: list[dict[str, Any]]) -> None:
    """PROJ would read any file that the definition of a coordinate system names."""
    given = [each["value"].get("value") if "value" in each else None for each in arguments[1:3]]
    if len(given) < 2 or not all(re.fullmatch(r"\w+:\w+", str(each)) for each in given):
        raise CitytwinError(
            "In the console, name both systems by their codes, as in "
            "ST_Transform(geom, 'EPSG:28992', 'EPSG:4326', always_xy := true)."
        )


def within(rows: pa.Table, limits: Limits) -> tuple[pa.Table, str | None]:
    cut = f"{limits.rows:,} rows" if len(rows) > limits.rows else None
    rows = rows[: limits.rows]
    while (share := limits.result_mb * 1e6 / max(rows.nbytes, 1)) < 1:
        cut = f"{limits.result_mb:g} MB"
        if len(rows) <= 1:
            raise CitytwinError(f"The first row alone is over {cut}. Select less of it.")
        rows = rows[: max(1, int(len(rows) * share))]
    return rows, cut


def end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)  # or an orphan would keep every writer out


def main() -> None:
    threading.Thread(target=end_with_parent, daemon=True).start()
    request = json.loads(Path("request.json").read_text())
    limits = Limits(**request["limits"])
    try:
        with guarded(Path(request["path"]), request["query"], limits) as con:
            rows, cut = within(select(con, request["query"], limits), limits)
        with pa.ipc.new_stream("rows.arrow", rows.schema) as out:
            out.write_table(rows)
        answer = {"cut": cut}
    except CitytwinError as error:
        answer = {"error": str(error)[:LONGEST_MESSAGE]}
    Path("answer.json").write_text(json.dumps(answer))
    os._exit(0)  # unloading the libraries takes longer than most queries


if __name__ == "__main__":
    main()
