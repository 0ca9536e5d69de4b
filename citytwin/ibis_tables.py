"""The one connection that stays open, for ibis expressions."""

from pathlib import Path

import ibis

from citytwin.queries import explain_missing
from warehouse.connection import connect_read_only, load_spatial
from warehouse.errors import CitytwinError
from warehouse.messages import listed


class IbisTables:
    def __init__(self, path: Path) -> None:
        self._path = path
        con = connect_read_only(path)
        load_spatial(con)
        self._backend = ibis.duckdb.from_connection(con)

    def table(self, name: str) -> ibis.Table:
        names = self._backend.list_tables()
        if name not in names:
            remedy = explain_missing(self._path, name) or f"Its tables: {listed(names)}."
            raise CitytwinError(f"{self._path} has no table {name}. {remedy}")
        return self._backend.table(name)

    def disconnect(self) -> None:
        self._backend.con.close()

    def reconnect(self) -> None:
        """After a write. Expressions hold the backend, so they see the new rows."""
        self._backend.con = connect_read_only(self._path)
        load_spatial(self._backend.con)
