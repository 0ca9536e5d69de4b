"""A user's file of building ids and folds."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from warehouse.errors import CitytwinError, reading
from warehouse.loading.ids import id_keys
from warehouse.loading.roles import names_for
from warehouse.loading.values import as_text
from warehouse.messages import listed
from warehouse.readers.rows import name_key
from warehouse.readers.sheets import Advice
from warehouse.readers.tables import read_rows

ID_NAMES = names_for("id", {})
REMEDY = "--folds takes a CSV, XLSX or Parquet file with one table, of columns id and fold."


def read_folds(path: Path) -> pd.DataFrame:
    """Columns id_key and fold, as text and maybe NULL. A building is there once."""
    if not path.is_file():
        raise CitytwinError(f"{path} is not a file. {REMEDY}")
    rows = read_rows(path, ID_NAMES, None, Advice(REMEDY, f"{REMEDY} Keep one sheet of"))
    for position, problem in rows.problems.items():
        raise CitytwinError(f"{path}, row {rows.numbers[position]}: {problem}.")
    columns = {name_key(name): name for name in rows.table.column_names}
    id_name = next((name for name in ID_NAMES if name in columns), None)
    if not id_name or "fold" not in columns:
        raise CitytwinError(f"{path} has the columns {listed(columns.values())}. {REMEDY}")
    with reading(path, "folds", REMEDY):
        ids, folds = (as_text(rows.table[columns[name]]) for name in (id_name, "fold"))
    given = pa.table({"id": ids, "id_key": id_keys(ids), "fold": folds}).to_pandas()
    given = given[given["id_key"].isna() | ~given.duplicated(["id_key", "fold"])]
    twice = given.dropna().loc[lambda each: each.duplicated("id_key"), "id"]
    if len(twice):
        raise CitytwinError(f"{path} puts {listed(twice, 3)} in two folds. Give each building one.")
    return given[["id_key", "fold"]]
