"""Keep DuckDB's memory near what a job needs. Left alone, it takes 80% of the machine's."""

from collections.abc import Iterator
from contextlib import contextmanager

from duckdb import DuckDBPyConnection

from warehouse.sql import scalar

BYTES_A_THREAD = 256_000_000  # DuckDB advises at least half of this
BYTES_A_BUILDING = 100


@contextmanager
def memory_at_most(con: DuckDBPyConnection, limit: int) -> Iterator[None]:
    """An error leaves the limit in place: it has ended the transaction, which takes no more SQL."""
    before = scalar(con, "SELECT parse_formatted_bytes(current_setting('memory_limit'))")
    con.execute(f"SET memory_limit = '{min(limit, before)}B'")
    yield
    # RESET would change what the setting shows, and go on enforcing the low limit.
    con.execute(f"SET memory_limit = '{before}B'")


@contextmanager
def spilling(con: DuckDBPyConnection) -> Iterator[None]:
    """Let go of cached tables, and sort and join on disk beyond a size that suits the city.

    Not for spatial joins, or aggregates of lists and text: those cannot spill, and would fail.
    """
    rows, threads = con.execute(
        "SELECT count(*), current_setting('threads') FROM buildings"
    ).fetchall()[0]
    with memory_at_most(con, (2 + threads) * BYTES_A_THREAD + rows * BYTES_A_BUILDING):
        yield
