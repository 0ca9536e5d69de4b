"""The map cells in which points are worked on. They do not move when more tiles are loaded."""

from dataclasses import dataclass

import numpy as np
from duckdb import DuckDBPyConnection

from warehouse.points import Box

CELL_POINTS = 3_000_000  # bounds the memory of a task
SMALLEST_CELL, LARGEST_CELL = 32.0, 2048.0  # m
SQUARE = 128  # m, over which points count as evenly spread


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


def scan_cells(con: DuckDBPyConnection, which: str = "true") -> list[Cell]:
    """Cells that cover the scans for which the SQL condition `which` holds on `sources`.

    They are the leaves of a quadtree, so that a dense tile makes small cells only where it lies.
    """
    # Not the files' extents: one stray point would stretch those over a whole country.
    scans = np.array(
        con.execute(f"""
            SELECT min(x), min(y), max(x), max(y), count(*),
                source_id IN (SELECT source_id FROM sources WHERE {which})
            FROM points GROUP BY source_id, floor(x / {SQUARE}), floor(y / {SQUARE}) ORDER BY ALL
        """).fetchall(),
        dtype=float,
    ).reshape(-1, 6)
    corners = {
        (column, row)
        for x0, y0, x1, y1 in (scans[:, :4] // LARGEST_CELL).astype(int).tolist()
        for column in range(x0, x1 + 1)
        for row in range(y0, y1 + 1)
    }
    roots = (Cell(c * LARGEST_CELL, r * LARGEST_CELL, LARGEST_CELL) for c, r in sorted(corners))
    return [leaf for root in roots for leaf in _leaves(root, scans)]


def _leaves(cell: Cell, scans: np.ndarray) -> list[Cell]:
    low, high = np.array(cell.box()[:2]), np.array(cell.box()[2:])
    scans = scans[((scans[:, :2] < high) & (scans[:, 2:4] >= low)).all(axis=1)]
    if not scans[:, 5].any():
        return []
    inside = np.minimum(scans[:, 2:4], high) - np.maximum(scans[:, :2], low)
    share = (inside / np.maximum(scans[:, 2:4] - scans[:, :2], 1)).prod(axis=1)
    if share @ scans[:, 4] <= CELL_POINTS or cell.side <= SMALLEST_CELL:
        return [cell]
    half = cell.side / 2
    quarters = (Cell(cell.x + dx, cell.y + dy, half) for dx in (0, half) for dy in (0, half))
    return [leaf for quarter in quarters for leaf in _leaves(quarter, scans)]
