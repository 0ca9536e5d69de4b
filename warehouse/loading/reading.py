"""Pick the reader for a file. Each is imported only when needed: GDAL alone takes half a second."""

from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

from warehouse.errors import CitytwinError, reading
from warehouse.loading.kinds import KINDS, MAPS
from warehouse.loading.options import LoadOptions, Source
from warehouse.loading.roles import choose_columns, names_for
from warehouse.loading.values import as_text
from warehouse.messages import listed
from warehouse.readers import archives, formats, parquet
from warehouse.readers.parquet_limits import check_collections, check_parquet
from warehouse.readers.rows import Rows, check_width, name_key
from warehouse.readers.sheets import Advice
from warehouse.readers.tables import SHEET_SUFFIXES, read_rows

ZIPPED_MAPS = (*MAPS, ".gml", ".kml", ".tab", ".mif")
STATUS_COLUMNS = ("status", "pandstatus", "verblijfsobjectstatus")


def read_shapes(path: Path, layer: str | None) -> Rows:
    if formats.is_bag(path):
        from warehouse.readers.bag import read_bag_buildings

        return read_bag_buildings(path)
    if path.suffix.lower() not in archives.SUFFIXES:
        return _read_files(path, [path], layer)
    with archives.unpacked(path) as files:
        return _read_files(path, _maps_among(path, files), layer)


def _maps_among(path: Path, files: list[Path]) -> list[Path]:
    """A .json or .xml beside a map is its metadata. A zip's only file is tried, whatever it is."""
    plain = [file for file in files if file.is_file()]
    maps = [file for file in plain if file.suffix.lower() in ZIPPED_MAPS]
    maps += sorted({file.parent for file in plain if file.suffix == ".gdbtable"})
    if maps := maps or list(filter(KINDS["buildings"].takes, plain)) or plain * (len(plain) == 1):
        return maps
    raise CitytwinError(
        f"{path} holds no map, but: {listed((file.name for file in plain), 8) or 'nothing'}. "
        "Unpack it, and name the file to load."
    )


def _read_files(path: Path, files: list[Path], layer: str | None) -> Rows:
    readers = [reader for file in files if (reader := _own_reader(file))]
    if not readers:
        from warehouse.readers.vector import read_vector

        return read_vector(path, files, layer)
    if len(files) > 1:
        raise CitytwinError(
            f"{path} holds {listed((file.name for file in files), 5)}. Unpack it, and load those "
            "that you need."
        )
    return readers[0](files[0])


def _own_reader(path: Path) -> Callable[[Path], Rows] | None:
    """For the formats that are not left to GDAL."""
    if path.suffix.lower() in parquet.SUFFIXES:
        return _read_geoparquet
    if formats.is_cityjson(path):
        from warehouse.readers.cityjson import read_cityjson

        return read_cityjson
    if formats.is_citygml(path):
        from warehouse.readers.citygml import read_citygml

        return read_citygml
    return None


def _read_geoparquet(path: Path) -> Rows:
    check_parquet(path)
    rows = parquet.read_parquet(path, with_geometry=True)
    check_collections(path, rows)
    return rows


def read_table(source: Source, options: LoadOptions, key_role: str) -> Rows:
    """Rows without shapes. In a sheet, the header is the row that names the key's column."""
    path = source.path
    if source.kind == "units" and formats.is_bag(path):
        from warehouse.readers.bag import read_bag_units

        return read_bag_units(path)
    advice = Advice(f"Name it with --map {key_role}=COLUMN.", "Name one with --layer")
    rows = read_rows(path, names_for(key_role, options.mapping, source.kind), options.layer, advice)
    if not len(rows.numbers) and path.suffix.lower() in SHEET_SUFFIXES:
        raise CitytwinError(f"{path} has a header but no rows. Export it again.")
    return rows


def map_roles(source: Source, options: LoadOptions, rows: Rows, needed: str | None = None) -> None:
    """Enter in `source` what was read, and which column plays each role."""
    columns = rows.table.column_names
    check_width(source.path, len(columns))
    source.layer = rows.layer
    source.notes += rows.notes
    source.mapping = choose_columns(source.path, source.kind, columns, options.mapping)
    if {"floors", "floors_exact"} <= set(columns) and "floors" not in options.mapping:
        source.mapping.pop("floors", None)
        source.notes.append("Its floors are citytwin's own predictions, so they are no records.")
    features = {name_key(name) for name in options.features}
    for name in (*source.mapping.values(), *(c for c in columns if name_key(c) in features)):
        kind = rows.table[name].type
        if pa.types.is_nested(kind) or pa.types.is_binary(kind):
            with reading(source.path, f"text or numbers in {name}", "Name another column."):
                as_text(rows.table[name])
    for name in columns:
        if name_key(name) in STATUS_COLUMNS and not pa.types.is_nested(rows.table[name].type):
            _set_aside_absent(rows, name)
    if needed and needed not in source.mapping:
        raise CitytwinError(
            f"{source.path} has no column named {needed}. Name it with --map {needed}=COLUMN. "
            f"Its columns: {listed(columns)}."
        )


def _set_aside_absent(rows: Rows, column: str) -> None:
    """Tables exported from BAG keep what was demolished, withdrawn or never built."""
    from warehouse.readers.bag_extract import ABSENT

    for row, status in enumerate(as_text(rows.table[column]).to_pylist()):
        if status and status.lower() in ABSENT:
            rows.problems.setdefault(row, f"{ABSENT[status.lower()]}, by its {column}")
