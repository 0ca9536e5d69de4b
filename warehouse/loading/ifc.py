"""Load IFC models. A model is named by its file's stem."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import shapely
from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.inserts import insert
from warehouse.links import checksum_of
from warehouse.loading.options import LoadOptions, Source
from warehouse.messages import Progress, counted
from warehouse.readers.ifc.model import read_ifc
from warehouse.readers.ifc.rooms import Row
from warehouse.schema import append, declared_tables
from warehouse.sql import literal

WORTH_WORKERS = 50e6  # bytes of IFC text; a worker takes about a second to start
ZIP_RATIO = 6
MOST_WORKERS = 4  # each holds a whole model

Tables = dict[str, list[Row]]


def load_models(
    con: DuckDBPyConnection, sources: list[Source], options: LoadOptions, progress: Progress
) -> None:
    read = read_all([source.path for source in sources])
    for done, source in enumerate(sources):
        progress(f"Loading {source.path.name}", done / len(sources))
        tables, notes = next(read)
        source.notes += notes
        _store(con, source, options, tables)


def read_all(paths: list[Path]) -> Iterator[tuple[Tables, list[str]]]:
    size = sum(p.stat().st_size * (1 if p.suffix.lower() == ".ifc" else ZIP_RATIO) for p in paths)
    if len(paths) == 1 or size < WORTH_WORKERS:
        yield from map(_read, paths)
        return
    # Processes, as the reader holds the GIL. joblib's need no __main__ guard in users' scripts.
    from joblib import Parallel, cpu_count, delayed

    workers = Parallel(min(cpu_count(), len(paths), MOST_WORKERS), return_as="generator")
    yield from workers(delayed(_read)(path.absolute()) for path in paths)


def _read(path: Path) -> tuple[Tables, list[str]]:
    notes: list[str] = []
    return read_ifc(path, notes), notes


def _store(con: DuckDBPyConnection, source: Source, options: LoadOptions, tables: Tables) -> None:
    source.checksum = checksum_of(source.path)
    model = tables["ifc_models"][0]
    earlier_building = _check_earlier(con, source)
    model["building_id"] = options.building or earlier_building
    for name, rows in tables.items():
        if rows:
            _append(con, name, rows, {"source_id": source.source_id, "model": source.path.stem})
    source.row_count, source.rejected_count = len(tables["spaces"]), len(tables["rejects"])
    source.crs = model.get("crs")
    for table, noun, shape in (
        ("spaces", "room", "footprint"),
        ("doors", "door", "axis"),
        ("stairs", "stair", "footprint"),
    ):
        if count := sum(shape not in row for row in tables[table]):
            source.notes.append(
                f"{counted(count, noun)} without geometry: only what the file states is used."
            )


def _check_earlier(con: DuckDBPyConnection, source: Source) -> str | None:
    """A model gives way to its own next version alone, which inherits its building."""
    for path, checksum, building in con.execute(f"""
        SELECT path, checksum, building_id FROM ifc_models JOIN sources USING (source_id)
        WHERE model = {literal(source.path.stem)}
    """).fetchall():
        earlier = Path(path)
        if checksum != source.checksum and earlier.exists() and not earlier.samefile(source.path):
            raise CitytwinError(
                f"{source.path} would be the model '{source.path.stem}', which is already loaded "
                f"from {earlier}. Rename it to keep both. If it is a new version, save it over "
                "the old one, or use --replace, which supersedes all loaded models."
            )
        return building and str(building)
    return None


def _append(con: DuckDBPyConnection, name: str, rows: list[Row], shared: Row) -> None:
    columns = {}
    for column, (kind, _) in declared_tables()[name].columns.items():
        values = [shared.get(column, row.get(column)) for row in rows]
        if kind == "GEOMETRY":
            columns[column] = pa.array(shapely.to_wkb(values), pa.binary())
        else:
            columns[column] = pa.array(values)
    shapes = [column for column, values in columns.items() if values.type == pa.binary()]
    arrow_rows = pa.table(columns)
    if not shapes:
        append(con, name, arrow_rows)
        return
    parsed = ", ".join(f"ST_GeomFromWKB({column}) AS {column}" for column in shapes)
    insert(
        con, f"INSERT INTO {name} BY NAME SELECT * REPLACE ({parsed}) FROM arrow_rows", arrow_rows
    )
