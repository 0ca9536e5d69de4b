"""Write a query's rows to a file, in the format that its extension names."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from warehouse.errors import CitytwinError
from warehouse.export.drafts import replacing
from warehouse.messages import counted, listed
from warehouse.model_file import write_model

WRITERS = {  # module:function, imported only when needed
    ".csv": "text:write_csv",
    ".parquet": "maps:write_parquet",
    ".gpkg": "maps:write_geopackage",
    ".geojson": "maps:write_geojson",
    ".xlsx": "workbook:write_workbook",
    ".json": "cityjson:write_cityjson",
    ".jsonl": "cityjson:write_sequence",
    ".ply": "ply:write_ply",
    ".laz": "las:write_las",
    ".las": "las:write_las",
    ".glb": "scene:write_scene",
    ".ifc": "ifc:write_ifc",
    ".ifczip": "ifc:write_ifc",
}


class Written(NamedTuple):
    """What a writer returns if it has more to say than a number of rows."""

    row_count: int
    unit: str = "row"
    notes: Sequence[str] = ()


@dataclass(frozen=True, repr=False)
class ExportReport:
    path: Path
    row_count: int
    unit: str = "row"
    notes: Sequence[str] = ()

    def __repr__(self) -> str:
        wrote = f"Wrote {counted(self.row_count, self.unit)} to {self.path}."
        return "\n".join([wrote, *self.notes])


def export(
    con: DuckDBPyConnection, rows: DuckDBPyRelation, out: Path, warehouse: Path
) -> ExportReport:
    if out.suffix.lower() not in WRITERS:
        raise CitytwinError(f"{out} names no export format. End it in one of: {listed(WRITERS)}.")
    module, function = WRITERS[out.suffix.lower()].split(":")
    write = getattr(import_module(f"{__package__}.{module}"), function)
    with replacing(con, out, warehouse) as draft:
        written = write(con, rows, draft)
    return ExportReport(out, *(written if isinstance(written, Written) else Written(written)))


def export_model(con: DuckDBPyConnection, out: Path, warehouse: Path) -> None:
    """The models that learned from all records."""
    saved = con.execute(
        "SELECT with_height, definition FROM floor_models "
        "WHERE model = 0 AND method LIKE '%boosting%'"
    ).fetchall()
    if not saved:
        raise CitytwinError(f"{warehouse} has no trained model. Load more records, and build it.")
    if out.suffix.lower() != ".json":
        raise CitytwinError(f"{out} is no name for a model. End it in .json.")
    with replacing(con, out, warehouse) as draft:
        write_model(draft, {with_height: json.loads(text) for with_height, text in saved})
