"""predict_floors in SQL."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from ml.floors.inputs import EXTRA, HEIGHTS, numbers
from ml.floors.what_if import what_if
from transforms.buildings.floor_inputs import read_frame, read_inputs, read_models
from transforms.functions import registered
from warehouse.errors import CitytwinError
from warehouse.loading.ids import id_keys
from warehouse.messages import listed
from warehouse.schema import declared_tables

USAGE = (
    "Call it as predict_floors(building_id), predict_floors(building_id, {'height_p70': 12}) or "
    "predict_floors({'height_p70': 12, 'area': 90})."
)
TALLEST = 1000  # m
AS_BUILT = (
    "SELECT building_id, floors FROM floor_predictions SEMI JOIN buildings USING (building_id)"
)


@contextmanager
def floor_function(con: DuckDBPyConnection) -> Iterator[None]:
    models = read_models(con)
    stored = _by_id_key(read_inputs(con))
    built = _by_id_key(read_frame(con, AS_BUILT))["floors"]

    def predict_floors(*arguments: pa.ChunkedArray) -> pa.Array:
        changes = _changes(arguments, stored)
        ids = changes.pop("building_id") if "building_id" in changes else [None] * len(changes)
        keys = id_keys(pa.array(ids, pa.string(), from_pandas=True)).to_pylist()
        if changes.columns.empty:  # the build has answered that
            return pa.array(built.reindex(keys), pa.int32())
        rows = stored.reindex(keys).reset_index(drop=True)
        floors = what_if(models, rows, changes)
        no_such_building = pd.notna(np.asarray(ids)) & rows["model"].isna().to_numpy()
        return pa.array(floors, mask=no_such_building | np.isnan(floors)).cast(pa.int32())

    with registered(con, predict_floors, "INTEGER"):
        yield


def _by_id_key(rows: pd.DataFrame) -> pd.DataFrame:
    keys = id_keys(pa.array(rows.pop("building_id"), pa.string()))
    return rows.set_axis(keys.to_pylist())


def _changes(arguments: tuple[pa.ChunkedArray, ...], stored: pd.DataFrame) -> pd.DataFrame:
    """Text is a building's id, a number is a height, and a struct holds features by name."""
    columns: dict[str, pa.ChunkedArray] = {}
    for argument in arguments:
        if pa.types.is_struct(argument.type):
            columns |= dict(zip((f.name for f in argument.type), argument.flatten(), strict=True))
        elif pa.types.is_string(argument.type):
            columns["building_id"] = argument
        elif "height_p70" in columns:
            raise CitytwinError(f"predict_floors takes one number, a height. {USAGE}")
        else:
            columns["height_p70"] = argument
    if not columns:
        raise CitytwinError(f"predict_floors was given nothing. {USAGE}")
    features = [name for name in stored if name not in ("recorded", "label", "model")]
    names = {name.removeprefix(EXTRA).lower(): name for name in features}
    names |= {"height": "height_p70", "building_id": "building_id"}
    # Whole rows of building_features are welcome, with the columns that the model does not use.
    welcome = {*names, *declared_tables()["building_features"].columns}
    if unknown := {name.lower() for name in columns} - welcome:
        raise CitytwinError(
            f"predict_floors knows no {listed(sorted(unknown))}. It takes: {listed(names)}."
        )
    changes = pd.DataFrame(index=range(len(arguments[0])))
    for given, values in columns.items():
        if name := names.get(given.lower()):
            is_number = name in stored and pd.api.types.is_numeric_dtype(stored[name])
            try:
                changes[name] = values.cast(pa.float64() if is_number else pa.string()).to_numpy()
            except pa.ArrowException:
                raise CitytwinError(f"predict_floors needs a number for {given}. {USAGE}") from None
    if any((numbers(changes, name) > TALLEST).any() for name in HEIGHTS):
        raise CitytwinError(
            f"predict_floors got a height over {TALLEST} m. Give ids as text. {USAGE}"
        )
    return changes
