"""A table without shapes, in whichever format it comes."""

from collections.abc import Container
from pathlib import Path

from warehouse.errors import CitytwinError
from warehouse.readers import parquet, sheets
from warehouse.readers.parquet_limits import check_parquet
from warehouse.readers.rows import Rows

LARGEST_SHEET_BYTES = 2**30  # a national register is some hundreds of MB
SHEET_SUFFIXES = sheets.TEXT_SUFFIXES + sheets.WORKBOOK_SUFFIXES


def read_rows(
    path: Path, id_names: Container[str], sheet: str | None, advice: sheets.Advice
) -> Rows:
    suffix = path.suffix.lower()
    if suffix in parquet.SUFFIXES:
        check_parquet(path)
        return parquet.read_parquet(path, with_geometry=False)
    if suffix not in SHEET_SUFFIXES:
        remedy = "Unpack it first." if suffix == ".zip" else "Save it as CSV, XLSX or Parquet."
        raise CitytwinError(f"{path} is not a table format. {remedy}")
    if path.stat().st_size > LARGEST_SHEET_BYTES:
        raise CitytwinError(f"{path} is over 1 GiB. Split it, or save it as Parquet.")
    if suffix in sheets.WORKBOOK_SUFFIXES:
        return sheets.read_workbook(path, id_names, sheet, advice)
    return sheets.read_csv(path, id_names, advice)
