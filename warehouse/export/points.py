"""A query's rows as batches of points, for the point cloud formats."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection, DuckDBPyRelation, InterruptException

from warehouse.crs import LOCAL
from warehouse.errors import CitytwinError
from warehouse.export.columns import is_number
from warehouse.messages import listed
from warehouse.schema import stored_crs
from warehouse.sql import identifier

AXES = ("x", "y", "z")
GROUPING = ("group_id", "subgroup_id", "most_similar_id")
BATCH = 128  # DuckDB's vectors, of 2,048 rows
LONGEST_NAME = 32  # LAS's limit
DTYPES = {  # any other number is a double
    "BOOLEAN": "u1",
    "TINYINT": "i1",
    "UTINYINT": "u1",
    "SMALLINT": "<i2",
    "USMALLINT": "<u2",
    "INTEGER": "<i4",
    "UINTEGER": "<u4",
    "BIGINT": "<i8",
    "UBIGINT": "<u8",
    "FLOAT": "<f4",
}


class Points:
    """The rows' x, y and z, then their other numbers under plain names that are not `reserved`.

    The query runs once, so a random sample of points is as good as any other.
    """

    def __init__(
        self,
        con: DuckDBPyConnection,
        rows: DuckDBPyRelation,
        path: Path,
        reserved: Collection[str] = (),
    ) -> None:
        self.path = path
        self.crs = stored_crs(con) or LOCAL
        rows = _with_object_points(con, rows.select("*"), path)
        values = {axis: f"coalesce({axis}::DOUBLE, 'NaN')" for axis in AXES}
        fields = dict.fromkeys(AXES, "<f8")
        left_out = []
        for column, kind in zip(rows.columns, map(str, rows.types), strict=True):
            if column.lower() in AXES:
                continue
            if kind != "BOOLEAN" and not is_number(kind):
                left_out.append(column)
                continue
            name = _plain_name(column, {*fields, *reserved})
            fields[name] = DTYPES.get(kind, "<f8")
            stored, unknown = (kind, "'0'") if "f" not in fields[name] else ("DOUBLE", "'NaN'")
            values[name] = f"coalesce({identifier(column)}::{stored}, {unknown})"
        self.fields = list(fields.items())
        self.notes = [f"Left out, as not numbers: {listed(left_out)}."] if left_out else []
        self._rows = rows.select(", ".join(f"{v} AS {identifier(n)}" for n, v in values.items()))

    def __iter__(self) -> Iterator[np.ndarray]:
        count = 0
        # Not through Arrow, whose reader turns an error in the query into an OSError.
        while len(batch := self._next_batch()):
            columns = [column.to_numpy() for _, column in batch.items()]
            if not all(np.isfinite(axis).all() for axis in columns[:3]):
                raise CitytwinError(
                    f"{self.path.name}: some rows have no x, y or z. Leave them out, as in "
                    "WHERE isfinite(x + y + z)."
                )
            count += len(batch)
            yield np.rec.fromarrays(columns, dtype=self.fields).view(np.ndarray)
        if not count:
            raise CitytwinError(
                f"{self.path.name} would hold no points. Widen the query, or see what is loaded "
                "and built with citytwin status."
            )

    def _next_batch(self) -> pd.DataFrame:
        try:
            return self._rows.fetch_df_chunk(BATCH)
        except InterruptException:
            # An error on another of DuckDB's threads can reach a stream as a bare interruption.
            self._rows.aggregate("max(COLUMNS(*))").fetchall()
            raise


def _with_object_points(
    con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path
) -> DuckDBPyRelation:
    """Rows about objects become their points, and points of objects get their groups."""
    names = [name.lower() for name in rows.columns]
    missing = [axis for axis in AXES if axis not in names]
    if missing and (len(missing) < len(AXES) or "object_id" not in names):
        raise CitytwinError(
            f"{path.name} needs points, and the rows have no {listed(missing)}. Select x, y and "
            "z, or an object_id without them."
        )
    if "object_id" not in names:
        return rows
    con.register("selected_rows", rows)
    added = [f"object_points.{axis}" for axis in missing]
    added += [f"objects.{name}" for name in GROUPING if name not in names]
    return con.sql(f"""
        SELECT {", ".join(["selected_rows.*", *added])}
        FROM selected_rows
        {"JOIN object_points USING (object_id)" if missing else ""}
        LEFT JOIN objects USING (object_id)
    """)


def _plain_name(column: str, taken: Collection[str]) -> str:
    stem = re.sub(r"[^a-z0-9_]+", "_", column.lower())
    name, number = stem[:LONGEST_NAME], 1
    while name in taken:
        number += 1
        name = f"{stem[: LONGEST_NAME - 4]}_{number}"
    return name
