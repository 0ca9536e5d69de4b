"""A program that prints the filled rows of a workbook's sheets as JSON. workbook.py runs it."""

import json
import sys
from pathlib import Path

from python_calamine import CalamineWorkbook


def filled_rows(path: Path) -> dict[str, list[tuple[int, list]]]:
    book = CalamineWorkbook.from_path(path)
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    return {
        sheet.name: [
            (number, row)
            for number, row in enumerate(sheet.iter_rows(), 1)
            if row.count("") < len(row)
        ]
        for sheet in sheets
    }


if __name__ == "__main__":
    print(json.dumps(filled_rows(Path(sys.argv[1])), default=str))
