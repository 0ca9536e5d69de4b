"""Load what rooms are used for."""

import json
from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.loading.fields import text_field
from warehouse.loading.options import LoadOptions, Source
from warehouse.loading.reading import map_roles, read_table
from warehouse.loading.roles import ROLES
from warehouse.loading.staging import store_rows
from warehouse.messages import listed


def load_functions(con: DuckDBPyConnection, source: Source, options: LoadOptions) -> None:
    rows = read_table(source, options, "function")
    map_roles(source, options, rows, needed="function")
    if not {"global_id", "long_name"} & set(source.mapping):
        raise CitytwinError(
            f"{source.path} has no column named global_id or long_name. Name one with --map "
            f"global_id=COLUMN or --map long_name=COLUMN. "
            f"Its columns: {listed(rows.table.column_names)}."
        )
    columns = {role: text_field(source, rows, role) for role in ROLES["functions"]}
    keys: list[str] = []
    first: dict[str, tuple[int, str]] = {}
    for row, said in enumerate(pa.table(columns).to_pylist()):
        room = said["global_id"] or _folded(said["long_name"])
        keys.append(json.dumps([_folded(said["model"]), room]))
        if not room:
            rows.problems.setdefault(row, "no global_id and no long_name")
        elif not (function := _folded(said["function"]).rstrip(".")):
            rows.problems.setdefault(row, "no function")
        else:
            number, earlier = first.setdefault(keys[-1], (rows.numbers[row], function))
            if earlier != function:
                rows.problems.setdefault(row, f"row {number} gives it the function '{earlier}'")
    ids = pc.coalesce(columns["global_id"], columns["long_name"])
    columns |= {"id": ids, "id_key": pa.array(keys, pa.string())}
    store_rows(con, source, rows, "function_rows", columns)


def _folded(text: str | None) -> str:
    return " ".join(normalize("NFC", text or "").lower().split())
