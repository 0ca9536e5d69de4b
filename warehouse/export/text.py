"""CSV and JSON, streamed by DuckDB. Geometry is WKT."""

from pathlib import Path

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from warehouse.export.columns import is_geometry, is_number, recast
from warehouse.formulas import FORMULA, marked
from warehouse.sql import identifier, literal, scalar


def copy_to(con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path, options: str) -> int:
    con.register("exported_rows", rows)
    return int(scalar(con, f"COPY exported_rows TO {literal(path)} ({options})"))


def write_csv(con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path) -> int:
    def as_text(column: str, kind: str) -> str:
        if is_number(kind):
            return column
        text = f"{column}::VARCHAR"
        is_negative = f"regexp_full_match({text}, '-[0-9.]*')"
        runs = f"regexp_matches({text}, {literal(FORMULA)}) AND NOT {is_negative}"
        return f"CASE WHEN {runs} THEN '''' || {text} ELSE {text} END"

    rows = recast(rows, as_text)
    names = {name: marked(name) for name in rows.columns}
    rows = rows.select(", ".join(f"{identifier(a)} AS {identifier(b)}" for a, b in names.items()))
    return copy_to(con, rows, path, "FORMAT csv, HEADER")


def write_json(con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path) -> int:
    def as_json(column: str, kind: str) -> str:
        if kind in ("FLOAT", "DOUBLE"):  # JSON has no NaN
            return f"CASE WHEN isfinite({column}) THEN {column} END"
        return f"{column}::VARCHAR" if is_geometry(kind) else column

    return copy_to(con, recast(rows, as_json), path, "FORMAT json, ARRAY")
