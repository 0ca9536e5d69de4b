"""Read newly linked scans once, to learn where their points truly lie and whether any is ground."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from transforms import decoding
from transforms.scratch import scratch_folder
from transforms.step import Build
from transforms.tasks import run_tasks
from warehouse.conversion import extent_of
from warehouse.links import Link, Run
from warehouse.loading.conflicts import check_overlaps
from warehouse.loading.scan_index import EXTENT, add_squares, square_rows
from warehouse.points import GROUND_CLASS
from warehouse.readers.las_runs import runs_of
from warehouse.squares import count_squares, file_by_square


class Seen(NamedTuple):
    squares: np.ndarray  # rows for add_squares
    facts: dict[str, float]  # for `sources`


def survey(build: Build, new: list[Link]) -> None:
    seen = list(run_tasks(build, survey_run, _runs(build, new)))
    add_squares(build.con, [each.squares for each in seen])
    _update_sources(build, pa.Table.from_pylist([each.facts for each in seen]))
    build.notes += check_overlaps(build.con, new[0].source_id)


def survey_run(run: Run, keep_in: Path | None) -> Seen:
    """A pure task. What it has decoded is kept for the steps that follow, if there is room."""
    chunk, source_id = run.decode(), run.link.source_id
    if keep_in:
        filed = file_by_square(chunk)
        decoding.save(filed, keep_in)
    squares = filed.squares if keep_in else count_squares(chunk)
    ground = int(np.count_nonzero(chunk.classification == GROUND_CLASS))
    facts = dict(zip(EXTENT, extent_of(chunk), strict=True))
    return Seen(
        square_rows(source_id, squares, run.first, run.end),
        facts | {"source_id": source_id, "ground_count": ground},
    )


def _runs(build: Build, new: list[Link]) -> Iterator[tuple[object, ...]]:
    folder, room = scratch_folder(build.con), decoding.KEPT_BYTES
    for done, link in enumerate(new):
        runs = [Run(link, first, end) for first, end in runs_of(Path(link.path))]
        for run in runs:
            build.progress("Reading linked scans", (done + run.first / runs[-1].end) / len(new))
            room -= decoding.POINT_BYTES * (run.end - run.first)
            yield run, decoding.scratch_file(folder, run) if room >= 0 else None


def _update_sources(build: Build, arrow_rows: pa.Table) -> None:
    build.con.execute("""
        UPDATE sources
        SET ground_count = found, xmin = west, ymin = south, xmax = east, ymax = north
        FROM (
            SELECT source_id, sum(ground_count), min(xmin), min(ymin), max(xmax), max(ymax)
            FROM arrow_rows GROUP BY source_id
        ) AS seen(source_id, found, west, south, east, north)
        WHERE sources.source_id = seen.source_id
    """)
