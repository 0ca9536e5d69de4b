"""The table of --attributes: what is known of each mesh."""

import json
from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.loading.options import LoadOptions, Source
from warehouse.loading.roles import choose_columns, names_for
from warehouse.loading.values import as_text, plain
from warehouse.messages import counted, listed
from warehouse.readers.sheets import Advice
from warehouse.readers.tables import read_rows
from warehouse.schema import insert_row

ADVICE = Advice(
    "Call the column of mesh names model, or name it with --map model=COLUMN.",
    "Name one with --layer",
)
Facts = dict[str, str | None]  # by role, and the other columns as JSON under `attributes`


def read_facts(
    con: DuckDBPyConnection, table: Source, meshes: Sequence[Source], options: LoadOptions
) -> dict[int, Facts]:
    """Each mesh's row, by its source_id. Rows that name no mesh go to `rejects`."""
    rows = read_rows(table.path, names_for("model", options.mapping, "cad"), options.layer, ADVICE)
    names = rows.table.column_names
    table.layer, table.notes = rows.layer, rows.notes
    table.mapping = choose_columns(table.path, "cad", names, options.mapping)
    if "model" not in table.mapping:
        raise CitytwinError(f"{table.path} has no column named model. {ADVICE.no_header}")
    known = {plain(n): mesh.source_id for mesh in meshes for n in (mesh.path.stem, mesh.path.name)}
    columns = (as_text(rows.table[name]).to_pylist() for name in names)
    facts: dict[int, Facts] = {}
    unmatched = []
    for position, cells in enumerate(zip(*columns, strict=True)):
        row, number = dict(zip(names, cells, strict=True)), int(rows.numbers[position])
        if problem := rows.problems.get(position):
            raise CitytwinError(f"{table.path}, row {number}, has {problem}.")
        name = row[table.mapping["model"]]
        mesh = known.get(plain(name or "").replace("\\", "/").rpartition("/")[2])
        if mesh is None:
            unmatched.append(f"{name or 'no name'} (row {number})")
            reject = {"source_id": table.source_id, "row_number": number, "id": name}
            why = {"cause": "unusable", "reason": "it names no mesh of this load", "content": row}
            insert_row(con, "rejects", {**reject, **why})
            continue
        others = {n: value for n, value in row.items() if n not in table.mapping.values()}
        found = {role: row[n] for role, n in table.mapping.items() if role != "model"}
        found["attributes"] = json.dumps(others, ensure_ascii=False) if others else None
        if facts.setdefault(mesh, found) != found:
            raise CitytwinError(
                f"{table.path}, row {number}, names {name} again, with other values. Keep one row."
            )
    table.rejected_count = len(unmatched)
    table.notes.append(f"It describes {counted(len(facts), 'mesh file')}.")
    if unmatched:
        table.notes.append(f"Rejected, as no mesh has that name: {listed(unmatched, 8)}.")
    if lacking := [mesh.path.stem for mesh in meshes if mesh.source_id not in facts]:
        table.notes.append(f"It has no row for {listed(lacking, 8)}.")
    return facts
