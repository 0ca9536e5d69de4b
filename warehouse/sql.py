"""Quoting, and the few ways in which SQL is run."""

from collections.abc import Iterator
from contextlib import contextmanager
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


@contextmanager
def lent(con: DuckDBPyConnection, name: str, rows: object) -> Iterator[None]:
    """Let the block's SQL read an Arrow table, or a dict of arrays, under this name."""
    con.register(name, rows)
    yield
    con.unregister(name)


@contextmanager
def temporary_tables(con: DuckDBPyConnection, package: str, *names: str) -> Iterator[None]:
    """Each is filled by the .sql file of its name, which may read those before it.

    An error leaves them in place: it has ended the transaction, which takes no more SQL.
    """
    for name in names:
        con.execute(f"CREATE TEMP TABLE {name} AS {sql_file(package, name)}")
    yield
    for name in names:
        con.execute(f"DROP TABLE temp.{name}")
