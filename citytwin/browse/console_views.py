"""What stands around the console: the dictionary, examples, and a result as a table or a map."""

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from citytwin.browse.console import Result
from citytwin.browse.state import reading
from citytwin.twin import Twin
from warehouse.export.columns import is_geometry, is_number, recast, simple

SHOWN_ROWS = 5_000
SHOWN_CHARACTERS = 500
MAPPED_VERTICES = 200_000
SPECK = 1 / 100  # of the map's width

EXAMPLES = {  # title: the table it needs, the query
    "Records to check first": (
        "record_flags",
        """SELECT building_id, address, round(score, 2) AS score, reason,
    status, record_flags.geom
FROM record_flags LEFT JOIN buildings USING (building_id)
ORDER BY score DESC
LIMIT 100""",
    ),
    "Floors that the register lacks": (
        "floor_predictions",
        """SELECT building_id, predicted.floors, floors_low, floors_high, geom
FROM floor_predictions AS predicted JOIN buildings USING (building_id)
WHERE recorded_floors IS NULL""",
    ),
    "What if roofs were 6 m higher": (
        "floor_models",
        """SELECT building_id,
    predict_floors(building_id) AS today,
    predict_floors(building_id, {'height_p70': height_p70 + 6}) AS raised
FROM building_features
LIMIT 20""",
    ),
    "Reviewers' decisions": ("record_flags", "FROM reviews ORDER BY decided_at DESC"),
    "The five largest groups of objects": (
        "objects",
        """SELECT object_id, group_id, height, length, width, geom
FROM objects
WHERE group_id <= 5""",
    ),
    "Rooms by name": (
        "space_features",
        """SELECT model, long_name, count(*) AS rooms, round(sum(area), 1) AS area
FROM spaces
GROUP BY ALL
ORDER BY area DESC""",
    ),
    "Files that were loaded": ("sources", "SELECT kind, path, row_count, loaded_at FROM sources"),
    "Rows that did not load": (
        "rejects",
        "SELECT path, row_number, id, reason\nFROM rejects JOIN sources USING (source_id)",
    ),
}


def dictionary(twin: Twin) -> pd.DataFrame:
    """A row for each column of this twin's tables and views, the user's own included."""
    with reading(twin) as con:
        return con.sql("""
            SELECT table_name, tables.comment AS about,
                column_name AS "column", data_type AS type, columns.comment AS meaning
            FROM duckdb_columns() AS columns
            JOIN (
                SELECT table_oid, comment FROM duckdb_tables()
                UNION ALL SELECT view_oid, comment FROM duckdb_views()
            ) AS tables USING (table_oid)
            WHERE NOT internal AND schema_name = 'main' AND database_name = current_database()
            ORDER BY table_name, column_index
        """).df()


def as_table(result: Result) -> pa.Table:
    """The first rows, in types that a grid can show."""

    def shown(column: str, kind: str) -> str:
        if kind in ("DATE", "TIMESTAMP"):  # Python has none for infinity, or after 9999
            return f"{column}::VARCHAR"
        value = column if "INT" in kind and is_number(kind) else simple(column, kind)
        if not value.endswith("VARCHAR"):
            return value
        long = f"length({value}) > {SHOWN_CHARACTERS}"
        return f"if({long}, left({value}, {SHOWN_CHARACTERS}) || '…', {value})"

    with duckdb.connect() as con:
        return recast(con.from_arrow(result.rows[:SHOWN_ROWS]), shown).to_arrow_table()


def shapes(result: Result) -> tuple[pd.Series, int]:
    """As many of the first geometry column as a map can hold, by row, and how many there are."""
    with duckdb.connect() as con:
        kinds = [is_geometry(str(kind)) for kind in con.from_arrow(result.rows[:0]).types]
    if not any(kinds):
        return pd.Series(), 0
    column = result.rows.column(kinds.index(True))
    found = pd.Series(shapely.from_wkb(column[:SHOWN_ROWS].to_pylist(), on_invalid="ignore"))
    found = found[np.isfinite(shapely.bounds(found.to_numpy())).all(axis=1)]
    fits = np.cumsum(shapely.get_num_coordinates(found.to_numpy())) <= MAPPED_VERTICES
    return found[fits], len(column) - column.null_count


def framed(shapes: pd.Series) -> tuple[list[float], pd.Series]:
    """Bounds that no one shape fills, and the shapes with a dot on each that is a mere speck."""
    bounds = shapely.bounds(shapes.to_numpy())
    sizes = (bounds[:, 2:] - bounds[:, :2]).max(axis=1)
    low, high = bounds[:, :2].min(axis=0), bounds[:, 2:].max(axis=0)
    spare = np.maximum(2 * np.median(sizes) - (high - low), 0) / 2
    is_speck = (sizes > 0) & (sizes < SPECK * (high - low).max())
    dotted = [
        shapely.GeometryCollection([shape, shape.centroid]) if speck else shape
        for shape, speck in zip(shapes, is_speck, strict=True)
    ]
    return [*(low - spare), *(high + spare)], pd.Series(dotted, shapes.index)
