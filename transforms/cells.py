"""The map cells in which points are worked on. They do not move when more tiles are loaded."""

from dataclasses import dataclass

import numpy as np
from duckdb import DuckDBPyConnection

from warehouse.points import Box
from warehouse.squares import SQUARE

CELL_POINTS = 3_000_000  # bounds the memory of a task
SMALLEST_CELL, LARGEST_CELL = 32.0, 2048.0  # m


@dataclass(frozen=True)
class Cell:
    """A square that owns what lies on or above its west and south edges, and below the others."""

    x: float
    y: float
    side: float

    def box(self, margin: float = 0.0) -> Box:
        reach = self.side + margin
        return (self.x - margin, self.y - margin, self.x + reach, self.y + reach)

    def owns(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (x >= self.x) & (x < self.x + self.side) & (y >= self.y) & (y < self.y + self.side)

    def owns_in_sql(self, x: str, y: str) -> str:
        # Whole numbers let DuckDB skip row groups, whatever the columns' type.
        west, south, east, north = map(int, self.box())
        return f"{x} >= {west} AND {x} < {east} AND {y} >= {south} AND {y} < {north}"


def scan_cells(con: DuckDBPyConnection, which: str = "true") -> list[Cell]:
    """Cells that cover the scans for which the SQL condition `which` holds on `sources`.

    They are the leaves of a quadtree, so that a dense tile makes small cells only where it lies.
    """
    # Not the files' extents: one stray point would stretch those over a whole country.
    columns = con.sql(f"""
        SELECT x, y, sum(point_count)::BIGINT AS points,
            bool_or(source_id IN (SELECT source_id FROM sources WHERE {which})) AS is_wanted
        FROM scan_squares GROUP BY x, y
        ORDER BY floor(x / {LARGEST_CELL}), floor(y / {LARGEST_CELL})
    """).fetchnumpy()
    squares = np.column_stack(list(columns.values())).astype(float)
    roots = squares[:, :2] // LARGEST_CELL * LARGEST_CELL
    starts = np.flatnonzero(np.diff(roots, axis=0, prepend=np.inf).any(axis=1))
    return [
        leaf
        for (x, y), within in zip(
            roots[starts].tolist(), np.split(squares, starts)[1:], strict=True
        )
        for leaf in _leaves(Cell(x, y, LARGEST_CELL), within)
    ]


def _leaves(cell: Cell, squares: np.ndarray) -> list[Cell]:
    if cell.side >= SQUARE:  # within a square, points count as evenly spread
        squares = squares[cell.owns(squares[:, 0], squares[:, 1])]
    if not squares[:, 3].any():
        return []
    if squares[:, 2].sum() <= CELL_POINTS or cell.side <= SMALLEST_CELL:
        return [cell]
    half = cell.side / 2
    quarters = (Cell(cell.x + dx, cell.y + dy, half) for dx in (0, half) for dy in (0, half))
    return [leaf for quarter in quarters for leaf in _leaves(quarter, squares)]
