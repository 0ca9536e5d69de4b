"""Hand out the footprints to map cells."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import shapely
from duckdb import DuckDBPyConnection

from warehouse.points import Box, small_cache

EDGES = ("x0", "y0", "x1", "y1")
BOUNDS = "ST_XMin(geom) AS x0, ST_YMin(geom) AS y0, ST_XMax(geom) AS x1, ST_YMax(geom) AS y1"
BATCH = 100_000  # footprints that are shapely objects at one time


class Footprints:
    """Each box gets a table of building_id, wkb, the bounds x0, y0, x1, y1, and a digest."""

    def __init__(self, con: DuckDBPyConnection) -> None:
        # Shapes are fetched later, and only where there are points.
        with small_cache(con):
            columns = con.sql(f"SELECT rowid, {BOUNDS} FROM buildings").fetchnumpy()
        self._con, self._rowids = con, np.asarray(columns["rowid"])
        self._bounds = np.column_stack([columns[edge] for edge in EDGES])

    def near(self, boxes: Sequence[Box]) -> Iterator[pa.Table]:
        """For each box, those whose bounds touch it."""
        rows, box = self._touching(boxes)
        return self._by_box(rows, box, len(boxes))

    def shared_out(self, boxes: Sequence[Box], within: Sequence[Box]) -> Iterator[pa.Table]:
        """As `near`, but each goes to its first box only, if it touches one of `within`."""
        rows, box = self._touching(boxes)
        first = np.full(len(self._bounds), len(boxes))
        np.minimum.at(first, rows, box)
        wanted = np.zeros(len(first), dtype=bool)
        wanted[self._touching(within)[0]] = True
        rows = np.flatnonzero(wanted & (first < len(boxes)))
        return self._by_box(rows, first[rows], len(boxes))

    def _touching(self, boxes: Sequence[Box]) -> np.ndarray:
        tree = shapely.STRtree(shapely.box(*np.reshape(boxes, (-1, 4)).T))
        pairs = [np.empty((2, 0), dtype=np.int64)]
        for start in range(0, len(self._bounds), BATCH):
            found = tree.query(shapely.box(*self._bounds[start : start + BATCH].T))
            pairs.append(found + np.array([[start], [0]]))
        return np.hstack(pairs)

    def _by_box(self, rows: np.ndarray, box: np.ndarray, boxes: int) -> Iterator[pa.Table]:
        with small_cache(self._con):
            shapes = self._fetch(pa.table({"rowid": self._rowids[rows], "box": box}))
        counts = np.bincount(box, minlength=boxes)
        return map(shapes.slice, counts.cumsum() - counts, counts)

    def _fetch(self, arrow_rows: pa.Table) -> pa.Table:
        # In small batches, because a slice is pickled with the whole of each batch it touches.
        return self._con.execute(f"""
            SELECT building_id, ST_AsWKB(geom) AS wkb, {BOUNDS}, hash(building_id, wkb) AS digest
            FROM buildings JOIN arrow_rows ON arrow_rows.rowid = buildings.rowid
            ORDER BY box, digest
        """).to_arrow_table(2048)


def bounds_of(footprints: pa.Table) -> np.ndarray:
    return np.column_stack([footprints[edge].to_numpy() for edge in EDGES])


def shapes_of(footprints: pa.Table) -> np.ndarray:
    return shapely.from_wkb(footprints["wkb"].to_numpy())
