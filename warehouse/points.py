"""The points of all scans, stored or linked. Whatever needs some asks for a box of them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from duckdb import DuckDBPyConnection

from warehouse.links import Run, links
from warehouse.memory import memory_at_most
from warehouse.schema import existing_tables
from warehouse.squares import SQUARE, Filed, file_by_square, points_within
from warehouse.squares import Box as Box
from warehouse.squares import Points as Points

GROUND_CLASS = 2
MOST_OPEN_FILES = 24  # in one task


class PointsIn(NamedTuple):
    """The stored points of a box, and the runs of linked files that hold the rest."""

    box: Box
    stored: Points
    runs: list[Run]

    def read(self) -> Points:
        """Decoding can take long, so it needs no connection."""
        linked = (points_within([file_by_square(run.decode())], self.box) for run in self.runs)
        return joined([self.stored, *linked])


def points_in(con: DuckDBPyConnection, box: Box) -> PointsIn:
    """x, y, z, classification and last_return of the points in a box, less the withheld ones.

    A scan that came without a ground class has the filter's, once that has been built.
    """
    scans = Scans(con)
    return PointsIn(box, scans.stored_in(box), [*scans.runs_in(box), *_unsurveyed_runs(con, box)])


class Scans:
    """For asking about many boxes. `raw` points have their files' own classes, and source_id."""

    def __init__(self, con: DuckDBPyConnection, raw: bool = False) -> None:
        self._con, self.raw = con, raw
        self._filtered: set[int] = set()
        if not raw and "filtered_points" in existing_tables(con):
            # Scans may have been loaded or replaced since the filter ran.
            rows = con.execute("SELECT source_id FROM filtered_scans").fetchall()
            self._filtered = {source_id for (source_id,) in rows}
        self._links = {link.source_id: link for link in links(con)}

    def sources_in(self, box: Box) -> set[int]:
        """The scans that have points in the squares that a box touches."""
        return {row[0] for row in self._squares(box)}

    def runs_in(self, box: Box) -> list[Run]:
        """What must be decoded of the linked files."""
        if not self._links:
            return []
        return [
            Run(self._links[source_id], first, end)
            for source_id, first, end in self._squares(box)
            if source_id in self._links and source_id not in self._filtered
        ]

    def stored_in(self, box: Box) -> Points:
        columns = "classification, last_return" + ", source_id" * self.raw
        query = _select("points", columns, box, "NOT withheld")
        if self._filtered and (near := self._filtered & self.sources_in(box)):
            among = f"source_id IN ({', '.join(map(str, near))})"
            query += f"AND NOT {among} UNION ALL {_select('filtered_points', columns, box, among)}"
        return _fetch(self._con, query)

    def _squares(self, box: Box) -> list[tuple[int, int, int]]:
        west, south, east, north = (int(round(edge, 3) // SQUARE) * SQUARE for edge in box)
        return self._con.execute(f"""
            SELECT DISTINCT source_id, first_point, end_point FROM scan_squares
            WHERE x BETWEEN {west} AND {east} AND y BETWEEN {south} AND {north} ORDER BY ALL
        """).fetchall()


def decoded_in(files: dict[int, list[Path]], box: Box, raw: bool) -> list[Points]:
    """The points in a box of runs that were decoded to these files, listed by source."""
    parts = []
    for source, paths in files.items() if raw else [(0, list(chain(*files.values())))]:
        for start in range(0, len(paths), MOST_OPEN_FILES):
            points = points_within(map(Filed.open, paths[start : start + MOST_OPEN_FILES]), box)
            if raw:
                points["source_id"] = np.full(len(points["x"]), source, dtype=np.int32)
            parts.append(points)
    return parts


def joined(parts: list[Points]) -> Points:
    parts = [part for part in parts if len(part["x"])] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def rows_in(con: DuckDBPyConnection, table: str, columns: str, box: Box) -> Points:
    """x, y, z and the other columns of any table of points."""
    return _fetch(con, _select(table, columns, box, "true"))


def _unsurveyed_runs(con: DuckDBPyConnection, box: Box) -> Iterator[Run]:
    """Until a build has read a linked file, only its header tells where it lies."""
    apart = f"xmin > {box[2]} OR ymin > {box[3]} OR xmax < {box[0]} OR ymax < {box[1]}"
    for link in links(con, f"ground_count IS NULL AND ({apart}) IS NOT TRUE"):
        from warehouse.readers.las_runs import runs_of

        link.check()
        yield from (Run(link, first, end) for first, end in runs_of(Path(link.path)))


def _select(table: str, columns: str, box: Box, condition: str) -> str:
    # Decimal literals let DuckDB skip row groups by their ranges; doubles would cast every row.
    xmin, ymin, xmax, ymax = (f"{edge:.3f}" for edge in box)
    return f"""
        SELECT x::DOUBLE AS x, y::DOUBLE AS y, z::DOUBLE AS z, {columns} FROM {table}
        WHERE x BETWEEN {xmin} AND {xmax} AND y BETWEEN {ymin} AND {ymax} AND {condition}
    """


def _fetch(con: DuckDBPyConnection, query: str) -> Points:
    # sql() scans on every core, where execute() would stream from one.
    return {name: np.asarray(values) for name, values in con.sql(query).fetchnumpy().items()}


def small_cache(con: DuckDBPyConnection) -> AbstractContextManager[None]:
    """Points pass through once. Left alone, DuckDB would cache them until memory is full."""
    return memory_at_most(con, 768_000_000)
