"""Run ibis expressions inside the build's own transaction."""

import ibis
from duckdb import DuckDBPyConnection

from warehouse.memory import spilling
from warehouse.schema import declared_tables, replace_table

IBIS_TYPES = {
    "VARCHAR": "string",
    "DOUBLE": "float64",
    "INTEGER": "int32",
    "BOOLEAN": "boolean",
    "JSON": "json",
}


def declared(name: str) -> ibis.Table:
    """A table's plain columns. Steps that need geometry are written in SQL."""
    columns = declared_tables()[name].columns
    schema = {
        column: IBIS_TYPES[kind] for column, (kind, _) in columns.items() if kind in IBIS_TYPES
    }
    return ibis.table(schema, name=name)


def store(con: DuckDBPyConnection, name: str, expression: ibis.Table) -> None:
    with spilling(con):
        replace_table(con, name, str(ibis.to_sql(expression, dialect="duckdb", pretty=False)))
