"""Points as Arrow rows that DuckDB stores quickly and finds again by box."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

ROW_GROUP = 122_880  # DuckDB's
BATCH_POINTS = 12 * ROW_GROUP
# Doubles this large are whole numbers, and their bits count them: adding it rounds as rint does.
ROUNDER = np.float64(1.5 * 2**52)


def millimetres(metres: np.ndarray) -> np.ndarray:
    """Rounded, in the memory of `metres`, which is used up. New memory costs more than the sums."""
    metres *= 1000
    metres += ROUNDER
    whole = metres.view(np.int64)
    whole -= ROUNDER.view(np.int64)
    return whole


def decimals(whole_millimetres: np.ndarray) -> pa.Array:
    """A DECIMAL(12,3) is a count of millimetres: smaller than a DOUBLE, and faster to store."""
    return pa.Array.from_buffers(
        pa.decimal64(12, 3), len(whole_millimetres), [None, pa.py_buffer(whole_millimetres)]
    )


def map_order(
    x: np.ndarray, y: np.ndarray, low: tuple[float, float], high: tuple[float, float]
) -> np.ndarray:
    """Neighbours on the map become neighbours in the table, so a box needs few row groups."""
    side = max(high[0] - low[0], high[1] - low[1], 1.0) / 15.99
    column, row = ((x - low[0]) / side).astype(np.uint8), ((y - low[1]) / side).astype(np.uint8)
    z_order = (row >> 2 << 6) | (column >> 2 << 4) | ((row & 3) << 2) | (column & 3)
    return np.argsort(z_order, kind="stable")


def whole_row_groups(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """DuckDB compresses full row groups on all cores. Part-filled ones it writes twice."""
    waiting: list[pa.Table] = []
    for table in tables:
        waiting.append(table)
        if sum(map(len, waiting)) >= BATCH_POINTS:
            rows = pa.concat_tables(waiting)
            groups = (rows.slice(i, ROW_GROUP) for i in range(0, BATCH_POINTS, ROW_GROUP))
            yield pa.concat_tables(group.combine_chunks() for group in groups)
            waiting = [rows.slice(BATCH_POINTS)]
    if waiting:
        yield pa.concat_tables(waiting)
