"""Create tables from their declarations in tables/*.toml: names, types and comments, once."""

import json
import re
import tomllib
from collections.abc import Container
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from importlib.resources import files
from itertools import product
from typing import TYPE_CHECKING

from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.inserts import insert
from warehouse.sql import identifier, literal, scalar

if TYPE_CHECKING:
    import pyarrow as pa

LOADED = "loaded"  # the tables that every warehouse has from the start
BRACES = r"\{(.*?)\}"


@dataclass(frozen=True)
class Table:
    group: str  # the first word of its file's name
    comment: str
    entries: dict[str, tuple[str, str]]  # name: type, comment

    @cached_property
    def columns(self) -> dict[str, tuple[str, str]]:
        """An entry "{a,b}_count" stands for a_count and b_count, and [1] in its comment for the
        choice made in the first braces."""
        columns = {}
        for pattern, (kind, comment) in self.entries.items():
            choices = [each.split(",") for each in re.findall(BRACES, pattern)]
            for chosen in product(*choices):
                text = comment
                for place, word in enumerate(chosen, 1):
                    text = text.replace(f"[{place}]", word)
                columns[re.sub(BRACES, "{}", pattern).format(*chosen)] = (kind, text)
        return columns

    @property
    def definition(self) -> str:
        return ", ".join(f"{identifier(name)} {kind}" for name, (kind, _) in self.columns.items())


@cache
def declared_tables() -> dict[str, Table]:
    tables = {}
    for file in sorted(files("warehouse").joinpath("tables").iterdir(), key=lambda f: f.name):
        for name, entries in tomllib.loads(file.read_text(encoding="utf-8")).items():
            tables[name] = Table(re.split(r"[_.]", file.name)[0], entries.pop("_"), entries)
    return tables


def create_table(con: DuckDBPyConnection, name: str) -> None:
    """Make the table anew, empty."""
    table = declared_tables()[name]
    statements = [
        f"CREATE OR REPLACE TABLE {name} ({table.definition})",
        f"COMMENT ON TABLE {name} IS {literal(table.comment)}",
    ]
    for column, (_, comment) in table.columns.items():
        statements.append(f"COMMENT ON COLUMN {name}.{identifier(column)} IS {literal(comment)}")
    con.execute(";".join(statements))


def refuse_own_tables(con: DuckDBPyConnection, names: Container[str]) -> None:
    """Before these are made anew: raise if the user has a table of such a name.

    Ours have comments or, after a dump and restore, at least our columns.
    """
    rows = con.execute("""
        SELECT lower(table_name), list(column_name ORDER BY column_index) FROM duckdb_columns()
        WHERE database_name = current_database() AND schema_name = 'main' AND NOT internal
        GROUP BY table_name HAVING count(comment) = 0
    """).fetchall()
    for name, columns in rows:
        if name in names and columns != list(declared_tables()[name].columns):
            raise CitytwinError(
                f"citytwin would replace your own table {name}, so nothing was changed. In a "
                f"DuckDB client, run: ALTER TABLE {name} RENAME TO my_{name}"
            )


def append(con: DuckDBPyConnection, name: str, arrow_rows: "pa.Table") -> None:
    if len(arrow_rows):
        insert(con, f"INSERT INTO {name} BY NAME FROM arrow_rows", arrow_rows)


def insert_row(con: DuckDBPyConnection, name: str, row: dict[str, object]) -> None:
    # As JSON, because binding a parameter makes DuckDB import pandas, which takes 0.2 s.
    types = {column: declared_tables()[name].columns[column][0] for column in row}
    values, structure = (literal(json.dumps(each, default=str)) for each in (row, types))
    con.execute(
        f"INSERT INTO {name} BY NAME SELECT unnest(from_json_strict({values}, {structure}))"
    )


def replace_table(con: DuckDBPyConnection, name: str, rows: "str | pa.Table") -> None:
    """Fill the table anew from a SELECT or from Arrow. Columns left out are NULL."""
    create_table(con, name)
    if isinstance(rows, str):
        insert(con, f"INSERT INTO {name} BY NAME ({rows}\n)")
    else:
        append(con, name, rows)


def existing_tables(con: DuckDBPyConnection) -> set[str]:
    rows = con.execute("SELECT table_name FROM duckdb_tables() WHERE NOT temporary").fetchall()
    return {name for (name,) in rows}


def stored_crs(con: DuckDBPyConnection) -> str | None:
    """The warehouse's coordinate system. None until a file has settled it."""
    return scalar(con, "SELECT crs FROM warehouse_info")


def utc_now() -> datetime:
    """Times are stored in UTC, without a zone."""
    return datetime.now(UTC).replace(tzinfo=None)
