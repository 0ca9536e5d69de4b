"""Every INSERT that might add no row goes through here.

In DuckDB 1.5.5, such an INSERT leaves an empty row group behind. The transaction's next INSERT of
over 122,880 rows into that table then reports success, and stores nothing.
"""

import re
from typing import TYPE_CHECKING

from duckdb import DuckDBPyConnection, StatementType

if TYPE_CHECKING:
    import pyarrow as pa


def insert(con: DuckDBPyConnection, script: str, arrow_rows: "pa.Table | None" = None) -> None:
    """Run the statements, which may read `arrow_rows`."""
    # DuckDB finds the local variable by name. register() would hold every chunk until the commit.
    for statement in con.extract_statements(script):
        result = con.execute(statement.query).fetchone()
        if statement.type == StatementType.INSERT and result == (0,):
            table = re.findall(r"INSERT INTO (\w+)", statement.query)[0]
            con.execute(f"""
                INSERT INTO {table} DEFAULT VALUES;  -- so that the row group is not empty
                DELETE FROM {table} WHERE rowid = (SELECT max(rowid) FROM {table})
            """)
