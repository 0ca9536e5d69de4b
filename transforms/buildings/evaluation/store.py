"""Keep results, without touching those of the other protocol or of other studies."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from ml.floors.study.held_out import Settings
from warehouse.schema import (
    append,
    create_table,
    declared_tables,
    existing_tables,
    insert_row,
    utc_now,
)
from warehouse.sql import scalar

TUNING = "floor_tuning"

Tables = dict[str, pd.DataFrame]


def tuned_settings(con: DuckDBPyConnection) -> Settings:
    if TUNING not in existing_tables(con):
        return {}
    return json.loads(scalar(con, f"SELECT settings FROM {TUNING}") or "{}")


def store(con: DuckDBPyConnection, protocol: str, study: str, tables: Tables) -> None:
    for name, frame in tables.items():
        _clear(con, name, protocol, study)
        frame = frame.assign(protocol=protocol, study=study)
        frame = frame[[column for column in declared_tables()[name].columns if column in frame]]
        append(con, name, pa.Table.from_pandas(frame, preserve_index=False))


def record(
    con: DuckDBPyConnection,
    protocol: str,
    study: str,
    folds: Path | None,
    details: dict[str, object],
) -> None:
    """Say when a study's rows were made, and from what: they outlive later loads."""
    _clear(con, "floor_evaluations", protocol, study)
    row = {
        "protocol": protocol,
        "study": study,
        "evaluated_at": utc_now(),
        "run_id": scalar(con, "SELECT max(run_id) FROM runs"),
        "folds_file": folds and folds.name,
    }
    insert_row(con, "floor_evaluations", row | details)


def _clear(con: DuckDBPyConnection, name: str, protocol: str, study: str) -> None:
    if name == TUNING or name not in existing_tables(con):  # a build can follow only one tuning
        create_table(con, name)
    elif "study" in declared_tables()[name].columns:
        con.execute(f"DELETE FROM {name} WHERE protocol = ? AND study = ?", [protocol, study])
    else:
        con.execute(f"DELETE FROM {name} WHERE protocol = ?", [protocol])
