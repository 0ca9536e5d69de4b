"""Work on those map cells only whose scans or footprints changed. docs/scale.md shows its use."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import astuple
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import shapely

from transforms.cells import Cell
from transforms.decoding import run_on_points
from transforms.step import Build
from transforms.tasks import Result
from warehouse.messages import counted
from warehouse.points import Box, Scans, small_cache
from warehouse.schema import append, create_table, existing_tables
from warehouse.sql import literal

FILTERED = "filtered_points"


class Job(NamedTuple):
    """All that a cell's result may depend on."""

    cell: Cell
    box: Box  # of the points
    footprints: pa.Table = None  # from Footprints, if they matter


class CellWork:
    """Splits a step's jobs into `reused` and `todo`.

    The step removes the rows of the `stale` cells from its tables, adds those of `run`, and calls
    `finish`. If no cell is reused, the tables start empty and none is stale.
    """

    def __init__(self, build: Build, tables: Sequence[str], jobs: Sequence[Job]) -> None:
        self._build, self._step = build, tables[0]
        self.scans = Scans(build.con, raw=self._step == FILTERED)
        self._digests = self._digests_of(jobs)
        before = self._remembered(self._step) if existing_tables(build.con) >= {*tables} else {}
        self._tallies: dict[Cell, Mapping[str, int]] = {
            cell: json.loads(tally)
            for cell, (digest, tally) in before.items()
            if self._digests.get(cell) == digest
        }
        self.reused = [job for job in jobs if job.cell in self._tallies]
        self.todo = [job for job in jobs if job.cell not in self._tallies]
        self.stale = [cell for cell in before if cell not in self._tallies] if self.reused else []
        if not self.reused:
            for table in tables:
                create_table(build.con, table)

    def run(self, label: str, task: Callable[..., Result]) -> Iterator[tuple[Job, Result]]:
        """Each job to do, with the result of the pure task(points, job)."""
        boxes, arguments = [job.box for job in self.todo], ((job,) for job in self.todo)
        with small_cache(self._build.con):
            results = run_on_points(self._build, label, task, self.scans, boxes, arguments)
            yield from zip(self.todo, results, strict=True)

    def count(self, job: Job, tally: Mapping[str, int]) -> None:
        """Remember what a cell adds to the step's notes, where its tables do not show that."""
        self._tallies[job.cell] = tally

    def totals(self) -> Counter[str]:
        """The tallies of all cells, reused or not."""
        return sum(map(Counter, self._tallies.values()), Counter())

    def finish(self) -> None:
        con = self._build.con
        con.execute(f"DELETE FROM built_cells WHERE step = {literal(self._step)}")
        rows = [
            vars(cell)
            | {
                "step": self._step,
                "digest": digest,
                "tally": json.dumps(self._tallies.get(cell, {})),
            }
            for cell, digest in self._digests.items()
        ]
        if rows:
            append(con, "built_cells", pa.Table.from_pylist(rows))
        if self.reused:
            cells = counted(len(rows), "map cell")
            self._build.notes.append(f"Reused {len(self.reused):,} of {cells}.")

    def _remembered(self, step: str) -> dict[Cell, tuple[str, str]]:
        rows = self._build.con.execute(
            f"SELECT x, y, side, digest, tally FROM built_cells WHERE step = {literal(step)}"
        ).fetchall()
        return {Cell(*row[:3]): row[3:] for row in rows}

    def _digests_of(self, jobs: Sequence[Job]) -> dict[Cell, str]:
        # By content and not by source_id, which a file that is loaded again does not keep.
        content = dict(
            self._build.con.execute("SELECT source_id, fingerprint FROM scan_files").fetchall()
        )
        # Where the ground was filtered, it depends on scans beyond the job's box.
        ground = {} if self.scans.raw else self._remembered(FILTERED)
        ground_cells = shapely.STRtree([shapely.box(*cell.box()) for cell in ground])
        ground_digests = np.array([digest for digest, _ in ground.values()], dtype=object)
        digests = {}
        for cell, box, footprints in jobs:
            scans = sorted(content[source_id] for source_id in self.scans.sources_in(box))
            filtered = sorted(ground_digests[ground_cells.query(shapely.box(*box))])
            state = hashlib.sha256(repr((astuple(cell), box, scans, filtered)).encode())
            if footprints is not None:
                state.update(footprints["digest"].to_numpy().tobytes())
            digests[cell] = state.hexdigest()[:32]
        return digests
