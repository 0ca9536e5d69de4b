"""Python functions in SQL. Each lives only for one query: a view that called one would break in
every other client."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import pyarrow as pa
from duckdb import DuckDBPyConnection, func

from warehouse.sql import scalar

_registration = threading.RLock()  # connections in one process share their functions


@contextmanager
def registered(
    con: DuckDBPyConnection, function: Callable[..., pa.Array], returns: str
) -> Iterator[None]:
    """Under its own name. It takes Arrow columns of any type, NULLs included."""
    name = function.__name__
    with _registration, ExitStack() as stack:
        if not scalar(con, f"FROM duckdb_functions() WHERE function_name = '{name}'"):
            con.create_function(
                name, function, None, returns, type=func.ARROW, null_handling=func.SPECIAL
            )
            stack.callback(con.remove_function, name)
        yield
