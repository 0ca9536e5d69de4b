"""Measure a workbook before calamine opens it, which aborts the program if memory runs out."""

import zipfile
from functools import lru_cache
from pathlib import Path
from xml.parsers import expat

from warehouse.errors import CitytwinError
from warehouse.readers.archives import check_archive
from warehouse.readers.rows import ALWAYS_SAFE_CELLS, MOST_CELLS_A_VALUE
from warehouse.readers.xml_prolog import refuse_entities

LARGEST_UNPACKED_BYTES = 2**32  # Excel's million rows, in 60 columns, take some 2 GB


def check_workbook(path: Path) -> None:
    """A sheet is held as one rectangle, so a stray value in a far corner costs gigabytes."""
    extent = Extent()
    with zipfile.ZipFile(path) as archive:
        check_archive(path, archive, "Save its table as CSV.")
        if sum(entry.file_size for entry in archive.infolist()) > LARGEST_UNPACKED_BYTES:
            raise CitytwinError(f"{path} is over 4 GiB unpacked. Save its table as CSV.")
        for name in archive.namelist():
            with archive.open(name) as member:
                if name == "content.xml" or (name.endswith(".xml") and "sheet" in name.lower()):
                    parser = expat.ParserCreate()
                    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse_entities
                    parser.StartElementHandler = extent.enter
                    parser.ParseFile(member)
                while member.read(2**20):  # the checksum fails if its declared size is a lie
                    pass
    extent.next_sheet()
    if sum(rows * columns for rows, columns in extent.sheets) > max(
        ALWAYS_SAFE_CELLS, MOST_CELLS_A_VALUE * extent.values
    ):
        rows, columns = max(extent.sheets, key=lambda sheet: sheet[0] * sheet[1])
        raise CitytwinError(
            f"{path} has a sheet that reaches row {rows:,} and column {columns:,}, but few "
            "values. Delete what lies far from the table (Ctrl+End goes there), or copy the "
            "table to a new workbook."
        )


class Extent:
    """How far the values of each sheet reach, from the tags of XLSX or of ODS."""

    def __init__(self) -> None:
        self.sheets: list[tuple[int, int]] = []
        self.values = self.row = self.column = self.height = self.width = 0

    def next_sheet(self) -> None:
        self.sheets.append((self.height, self.width))
        self.row = self.height = self.width = 0

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        match tag.rpartition(":")[2]:
            case "c":
                if place := attributes.get("r"):
                    letters = place.rstrip("0123456789")
                    self.row, self.column = int(place[len(letters) :]), _column_number(letters)
                else:
                    self.column += 1
            case "v" | "is":
                self._value()
            case "row":
                self.row, self.column = int(attributes.get("r", self.row + 1)), 0
            case "table-cell" | "covered-table-cell":
                self.column += int(attributes.get("table:number-columns-repeated", 1))
                if any(name.startswith("office:") for name in attributes):
                    self._value()
            case "table-row":
                self.row += int(attributes.get("table:number-rows-repeated", 1))
                self.column = 0
            case "sheetData" | "table":
                self.next_sheet()

    def _value(self) -> None:
        self.values += 1
        if self.row > self.height:
            self.height = self.row
        if self.column > self.width:
            self.width = self.column


@lru_cache(maxsize=1024)
def _column_number(letters: str) -> int:
    """A is 1, and AA is 27."""
    return sum((ord(letter) - 64) * 26**i for i, letter in enumerate(letters.upper()[::-1][:8]))
