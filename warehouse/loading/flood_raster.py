"""Store a depth raster as blocks, cell for cell: each is placed on the map, and none resampled."""

import numpy as np
import pyarrow as pa
import shapely
from duckdb import DuckDBPyConnection

from warehouse.crs import FARTHEST, Placement, place
from warehouse.errors import CitytwinError
from warehouse.flood_grid import pack
from warehouse.loading.flood_units import DEEPEST_USUAL, check_metres
from warehouse.loading.options import LoadOptions, Source
from warehouse.messages import counted
from warehouse.readers.raster import Raster, open_raster
from warehouse.schema import append

SIDE = 256  # cells
WIDEST_BLOCK = 5000  # m: a block is placed as a parallelogram, which a wider one is not
BLOCKS_AT_ONCE = 256
UNITS = (
    dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0)
    | dict.fromkeys(("cm", "centimetre", "centimetres", "centimeter", "centimeters"), 0.01)
    | dict.fromkeys(("ft", "foot", "feet", "us survey foot"), 0.3048)
    | {"dm": 0.1, "mm": 0.001}
)


def load_raster(con: DuckDBPyConnection, source: Source, options: LoadOptions) -> None:
    if options.mapping:
        raise CitytwinError(f"{source.path} has no columns for --map. Name a band with --layer.")
    with open_raster(source.path, options.layer) as raster:
        width, height = raster.file.width, raster.file.height
        x, y = raster.position(np.array(width / 2), np.array(height / 2))
        placement = place(con, source.path, raster.crs, options.crs, (float(x), float(y)))
        source.crs, source.layer = placement.source.name, str(raster.band)
        corners = _corners(raster, placement, width // 2, height // 2, (1, 1))
        cell = shapely.Polygon(corners).length / 4
        side = int(np.clip(WIDEST_BLOCK / cell, 16, SIDE))
        unit = options.height_unit or UNITS.get(raster.unit)
        known, wet, deep, deepest = _store(con, source, raster, placement, side, unit or 1)
    if not known:
        raise CitytwinError(f"{source.path} has no cell with a value. Check the export.")
    if not unit:
        check_metres(source.path, placement.source, wet, deep)
    source.notes += placement.notes
    source.notes.append(
        f"{counted(width * height, 'cell')} of {cell:.3g} m, in blocks: {wet:,} wet, "
        f"{known - wet:,} dry, {width * height - known:,} unknown. The deepest is {deepest:.2f} m."
    )


def _store(
    con: DuckDBPyConnection,
    source: Source,
    raster: Raster,
    placement: Placement,
    side: int,
    unit: float,
) -> tuple[int, int, int, float]:
    """How many cells have a value, are wet and are unusually deep; and the greatest depth."""
    blocks: list[dict[str, object]] = []
    known, wet, deep, deepest = 0, 0, 0, 0.0
    for column, row, values in raster.blocks(side):
        if np.isnan(values).all():
            continue
        corners = _corners(raster, placement, column, row, values.shape)
        first, right, _, below = corners
        depths = values * unit
        known += int(np.count_nonzero(~np.isnan(depths)))
        wet += int(np.count_nonzero(depths > 0))
        deep += int(np.count_nonzero(depths > DEEPEST_USUAL))
        deepest = max(deepest, np.nanmax(depths))
        steps = (right - first) / values.shape[1], (below - first) / values.shape[0]
        if len(blocks) == BLOCKS_AT_ONCE:
            append(con, "flood_grids", pa.Table.from_pylist(blocks))
            blocks = []
        blocks.append(
            {
                "source_id": source.source_id,
                "geom": shapely.Polygon(corners).wkt,
                "placement": np.concatenate([first, *steps]).tolist(),
                "width": values.shape[1],
                "cells": pack(depths),
            }
        )
        source.row_count += 1
    if blocks:
        append(con, "flood_grids", pa.Table.from_pylist(blocks))
    return known, wet, deep, deepest


def _corners(
    raster: Raster, placement: Placement, column: int, row: int, shape: tuple[int, ...]
) -> np.ndarray:
    columns, rows = np.array([0, 1, 1, 0]) * shape[1], np.array([0, 0, 1, 1]) * shape[0]
    corners = np.column_stack(placement.move(*raster.position(column + columns, row + rows)))
    if not (abs(corners) < FARTHEST).all():
        raise CitytwinError(
            f"{raster.path} has cells outside the warehouse's coordinate system. Check --crs, or "
            "clip it to the town."
        )
    return corners
