"""The one connection that stays open, for ibis expressions."""

from pathlib import Path

import ibis

from citytwin.queries import connect_for_queries, explain_missing
from warehouse.errors import CitytwinError
from warehouse.messages import listed


class IbisTables:
    def __init__(self, path: Path, wait: float | None = None) -> None:
        self._path = path
        self._backend = ibis.duckdb.from_connection(connect_for_queries(path, wait))

    def table(self, name: str) -> ibis.Table:
        names = self._backend.list_tables()
        if name not in names:
            remedy = explain_missing(self._path, name) or f"Its tables: {listed(names)}."
            raise CitytwinError(f"{self._path} has no table {name}. {remedy}")
        return self._backend.table(name)

    def disconnect(self) -> None:
        self._backend.con.close()

    def reconnect(self) -> None:
        """After a write or a review. Expressions hold the backend, so they see the new rows."""
        old, self._backend.con = self._backend.con, connect_for_queries(self._path)
        old.close()
