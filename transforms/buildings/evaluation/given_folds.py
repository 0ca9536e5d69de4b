"""A user's file of building ids and folds."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.errors import CitytwinError, reading
from warehouse.loading.ids import id_keys
from warehouse.loading.roles import names_for
from warehouse.messages import listed
from warehouse.readers import parquet, sheets
from warehouse.readers.rows import Rows, name_key

ID_NAMES = names_for("id", {})
REMEDY = "--folds takes a CSV, XLSX or Parquet file with one table, of columns id and fold."


def read_folds(path: Path) -> pd.DataFrame:
    """Columns id_key and fold, as text and maybe NULL. A building is there once."""
    rows = _read(path)
    for position, problem in rows.problems.items():
        raise CitytwinError(f"{path}, row {rows.numbers[position]}: {problem}.")
    columns = {name_key(name): name for name in rows.table.column_names}
    id_name = next((name for name in ID_NAMES if name in columns), None)
    if not id_name or "fold" not in columns:
        raise CitytwinError(f"{path} has the columns {listed(columns.values())}. {REMEDY}")
    with reading(path, "folds", REMEDY):
        ids, folds = (
            pc.utf8_trim_whitespace(rows.table[columns[name]].combine_chunks().cast(pa.string()))
            for name in (id_name, "fold")
        )
    given = pa.table({"id": ids, "id_key": id_keys(ids), "fold": folds}).to_pandas()
    given = given[given["id_key"].isna() | ~given.duplicated(["id_key", "fold"])]
    twice = given.dropna().loc[lambda each: each.duplicated("id_key"), "id"]
    if len(twice):
        raise CitytwinError(f"{path} puts {listed(twice, 3)} in two folds. Give each building one.")
    return given[["id_key", "fold"]]


def _read(path: Path) -> Rows:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise CitytwinError(f"{path} is not a file. {REMEDY}")
    if suffix in parquet.SUFFIXES:
        return parquet.read_parquet(path, with_geometry=False)
    if suffix not in sheets.TEXT_SUFFIXES + sheets.WORKBOOK_SUFFIXES:
        raise CitytwinError(f"{path} is not a table format. {REMEDY}")
    try:
        if suffix in sheets.WORKBOOK_SUFFIXES:
            return sheets.read_workbook(path, ID_NAMES, None)
        return sheets.read_csv(path, ID_NAMES)
    except CitytwinError as error:
        cause, _, option = str(error).partition(" Name ")  # options of `load`, which do not apply
        raise CitytwinError(f"{cause} {REMEDY}" if option else cause) from error
