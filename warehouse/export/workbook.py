"""XLSX, in which text is always text."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

import xlsxwriter
from duckdb import DuckDBPyConnection, DuckDBPyRelation
from xlsxwriter.exceptions import FileCreateError

from warehouse.errors import CitytwinError
from warehouse.export.columns import recast, simple

MOST_ROWS = 1_048_575  # Excel's limits
MOST_CHARACTERS = 32_767
OPTIONS = {"constant_memory": True, "nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd"}


def write_workbook(con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path) -> int:
    rows = recast(rows, simple)
    values = rows.limit(MOST_ROWS + 1).to_arrow_table()
    if len(values) > MOST_ROWS:
        raise CitytwinError(
            f"{path.name} cannot hold over {MOST_ROWS:,} rows. Export to .csv or .parquet."
        )
    # On a full disk, the library would leave its zip open and its parts behind.
    packed = io.BytesIO()
    try:
        with (
            TemporaryDirectory(prefix="citytwin-") as parts,
            xlsxwriter.Workbook(packed, OPTIONS | {"tmpdir": parts}) as book,
        ):
            sheet = book.add_worksheet()
            sheet.add_write_handler(str, _write_text)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(values), len(rows.columns) - 1)
            sheet.set_column(0, len(rows.columns) - 1, 18)
            sheet.write_row(0, 0, rows.columns, book.add_format({"bold": True}))
            lines = (
                line
                for batch in values.to_batches(10_000)
                for line in zip(*(column.to_pylist() for column in batch.columns), strict=True)
            )
            for number, line in enumerate(lines, 1):
                if sheet.write_row(number, 0, line):
                    raise CitytwinError(
                        f"{path.name}: row {number} has a value of over {MOST_CHARACTERS:,} "
                        "characters, more than a cell holds. Leave it out, as in "
                        "SELECT * EXCLUDE (geom), or export to .csv."
                    )
    except OverflowError as error:
        raise CitytwinError(
            f"{path.name} cannot hold a date after 9999. Select it as text, as in until::VARCHAR."
        ) from error
    except FileCreateError as error:
        raise OSError(str(error)) from error
    path.write_bytes(packed.getbuffer())
    return len(values)


def _write_text(
    sheet: xlsxwriter.worksheet.Worksheet, row: int, column: int, text: str, *style: object
) -> int:
    """Left to itself, the library takes text that starts with = for a formula."""
    if text.startswith("<r>") and text.endswith("</r>"):  # and this for XML, unless it is in pieces
        return int(sheet.write_rich_string(row, column, text[0], text[1], text[2:]))
    return int(sheet.write_string(row, column, text, *style))
