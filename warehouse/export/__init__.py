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


class Writer(NamedTuple):
    module: str  # imported only when needed
    function: str
    reads: tuple[str, ...] = ()  # built tables from which it adds to the query's rows


CITY_MODEL = ("building_features", "floor_predictions")
ROOMS = ("space_clusters", "space_suggestions", "space_flags")
WRITERS = {
    ".csv": Writer("text", "write_csv"),
    ".parquet": Writer("maps", "write_parquet"),
    ".gpkg": Writer("maps", "write_geopackage"),
    ".geojson": Writer("maps", "write_geojson"),
    ".xlsx": Writer("workbook", "write_workbook"),
    ".json": Writer("cityjson", "write_cityjson", CITY_MODEL),
    ".jsonl": Writer("cityjson", "write_sequence", CITY_MODEL),
    ".ply": Writer("ply", "write_ply"),
    ".laz": Writer("las", "write_las"),
    ".las": Writer("las", "write_las"),
    ".glb": Writer("scene", "write_scene", ("object_matches",)),
    ".ifc": Writer("ifc", "write_ifc", ROOMS),
    ".ifczip": Writer("ifc", "write_ifc", ROOMS),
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


def writer_for(out: Path) -> Writer:
    if out.suffix.lower() not in WRITERS:
        raise CitytwinError(f"{out} names no export format. End it in one of: {listed(WRITERS)}.")
    return WRITERS[out.suffix.lower()]


def export(
    con: DuckDBPyConnection, rows: DuckDBPyRelation, out: Path, warehouse: Path
) -> ExportReport:
    module, function, _ = writer_for(out)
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
