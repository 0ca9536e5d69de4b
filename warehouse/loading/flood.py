"""Load a flood map: polygons with a depth, or a raster of depths."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.loading.flood_units import DEEPEST_USUAL, check_metres
from warehouse.loading.kinds import RASTERS
from warehouse.loading.options import LoadOptions, Source
from warehouse.loading.polygons import read_polygons
from warehouse.loading.reading import map_roles, read_shapes
from warehouse.loading.staging import store_rows
from warehouse.loading.values import AmbiguousNumber, as_text, holds_numbers, read_numbers
from warehouse.readers.rows import Rows

# Of a class such as "0.5 - 1 m" or "< 0.5", all but its deep end.
SHALLOW_END = r"^(?:[\d.,]+\s*m?\s*(?:-|\x{2013}|to)|<=?|≤)\s*"


def load_flood(con: DuckDBPyConnection, source: Source, options: LoadOptions) -> None:
    if source.path.suffix.lower() in RASTERS:
        from warehouse.loading.flood_raster import load_raster

        load_raster(con, source, options)
    else:
        _load_polygons(con, source, options)


def _load_polygons(con: DuckDBPyConnection, source: Source, options: LoadOptions) -> None:
    rows = read_shapes(source.path, options.layer)
    map_roles(source, options, rows, needed="depth")
    shapes, placement = read_polygons(con, source, rows, options.crs, widest=np.inf)
    depths = _depths(source, rows)
    if placement and not options.height_unit:
        wet, deep = (int(np.count_nonzero(depths > least)) for least in (0, DEEPEST_USUAL))
        check_metres(source.path, placement.source, wet, deep)
    numbers = pa.array(rows.numbers).cast(pa.string())
    depth = pa.array(depths * (options.height_unit or 1), from_pandas=True)
    columns = {"id": numbers, "id_key": numbers, "depth": depth}
    store_rows(con, source, rows, "flood_depths", columns, shapes)


def _depths(source: Source, rows: Rows) -> np.ndarray:
    """The depth is the point of a row, so one without it is a reject."""
    name = source.mapping["depth"]
    column = rows.table[name]
    texts = as_text(column)
    if not holds_numbers(column):
        column = pa.chunked_array([pc.replace_substring_regex(texts, SHALLOW_END, "")])
    try:
        depths, reasons = read_numbers("ground_z", column)  # as an altitude: metres, and may be 0
    except AmbiguousNumber as error:
        raise CitytwinError(
            f"{source.path}: in {name}, '{error}' could have decimals or thousands. Save the "
            "column as numbers, not as text."
        ) from None
    reasons[depths < 0] = "below 0"
    for row in np.flatnonzero(~(depths >= 0)).tolist():
        what = f"'{str(texts[row])[:40]}', which is {reasons[row]}" if reasons[row] else "empty"
        rows.problems.setdefault(row, f"{name} is {what}")
    return depths
