"""Pick the reader for a file. Each is imported only when needed: GDAL alone takes half a second."""

from pathlib import Path

from warehouse.errors import CitytwinError
from warehouse.loading.options import LoadOptions, Source
from warehouse.loading.roles import choose_columns, names_for
from warehouse.loading.values import as_text
from warehouse.messages import listed
from warehouse.readers import formats, parquet
from warehouse.readers.rows import Rows, name_key
from warehouse.readers.sheets import Advice
from warehouse.readers.tables import SHEET_SUFFIXES, read_rows

STATUS_COLUMNS = ("status", "pandstatus", "verblijfsobjectstatus")


def read_shapes(path: Path, layer: str | None) -> Rows:
    if path.suffix.lower() in parquet.SUFFIXES:
        return parquet.read_parquet(path, with_geometry=True)
    if formats.is_cityjson(path):
        from warehouse.readers.cityjson import read_cityjson

        return read_cityjson(path)
    if formats.is_citygml(path):
        from warehouse.readers.citygml import read_citygml

        return read_citygml(path)
    if formats.is_bag(path):
        from warehouse.readers.bag import read_bag_buildings

        return read_bag_buildings(path)
    from warehouse.readers.vector import read_vector

    return read_vector(path, layer)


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
    source.layer = rows.layer
    source.notes += rows.notes
    source.mapping = choose_columns(source.path, source.kind, columns, options.mapping)
    if {"floors", "floors_exact"} <= set(columns) and "floors" not in options.mapping:
        source.mapping.pop("floors", None)
        source.notes.append("Its floors are citytwin's own predictions, so they are no records.")
    for name in (name for name in columns if name_key(name) in STATUS_COLUMNS):
        _set_aside_absent(rows, name)
    if needed and needed not in source.mapping:
        raise CitytwinError(
            f"{source.path} has no column named {needed}. Name it with --map {needed}=COLUMN. "
            f"Its columns: {listed(columns)}."
        )


def _set_aside_absent(rows: Rows, column: str) -> None:
    """Tables exported from BAG keep what was demolished, withdrawn or never built."""
    from warehouse.readers.bag import ABSENT

    for row, status in enumerate(as_text(rows.table[column]).to_pylist()):
        if status and status.lower() in ABSENT:
            rows.problems.setdefault(row, f"{ABSENT[status.lower()]}, by its {column}")
