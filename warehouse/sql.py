"""Quoting, and the few ways in which SQL is run."""

from importlib.resources import files
from typing import Any

from duckdb import DuckDBPyConnection


def literal(text: object) -> str:
    """Text as an SQL string, for the places that take no parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def sql_file(package: str, name: str) -> str:
    return files(package).joinpath(f"{name}.sql").read_text(encoding="utf-8")


def scalar(con: DuckDBPyConnection, query: str, *parameters: object) -> Any:
    """The first value of the first row, or None."""
    row = con.execute(query, parameters).fetchone()
    return row[0] if row else None
