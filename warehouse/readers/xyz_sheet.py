"""Points on a sheet of a workbook."""

from pathlib import Path

import numpy as np
import pandas as pd

from warehouse.errors import CitytwinError
from warehouse.messages import listed
from warehouse.readers.scan import AXES, Chunk, as_chunk, faults, find_fields
from warehouse.readers.sheets import Advice
from warehouse.readers.tables import read_rows
from warehouse.readers.xyz_layout import NAME_THEM

ADVICE = Advice(NAME_THEM, "Keep only one of", "the x column")


class NamesOfX:
    """Every spelling of the x column's name, such as `Easting (m)`."""

    def __contains__(self, name: object) -> bool:
        return "x" in find_fields([str(name)])


def read_sheet_points(path: Path) -> tuple[Chunk, dict[str, str]]:
    """The points, and the name of each field's column."""
    rows = read_rows(path, NamesOfX(), None, ADVICE)
    columns = rows.table.column_names
    names = {field: columns[position] for field, position in find_fields(columns).items()}
    if not set(AXES) <= set(names):
        raise CitytwinError(f"{path} has the columns {listed(columns, 12)}. {NAME_THEM}")
    cells = {field: rows.table[name].to_pandas() for field, name in names.items()}
    fields = {
        field: pd.to_numeric(text, errors="coerce").to_numpy(float) for field, text in cells.items()
    }
    unread = np.any([np.isnan(fields[field]) & cells[field].notna() for field in names], axis=0)
    if len(bad := rows.numbers[faults(fields) | unread]):
        raise CitytwinError(
            f"{path}, row {bad[0]:,}, is no point. It needs numbers for {listed(names.values())}, "
            "and a class is from 0 to 255. Correct the row, or delete it."
        )
    return as_chunk(fields), names
