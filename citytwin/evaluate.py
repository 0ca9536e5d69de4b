"""Score the floor model on held-out records, run the studies asked for, and report."""

import textwrap
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import length_hint
from pathlib import Path
from typing import Any

import pandas as pd
from duckdb import DuckDBPyConnection

from transforms.buildings.evaluation.protocols import make_trial
from transforms.buildings.evaluation.store import record, store, tuned_settings
from transforms.buildings.evaluation.studies import STUDIES, Job, headline, rows_for
from transforms.buildings.evaluation.text import WIDTH, describe
from transforms.step import Build, start_build
from transforms.tasks import run_tasks
from warehouse.errors import CitytwinError
from warehouse.messages import Progress, listed
from warehouse.schema import declared_tables, refuse_own_tables
from warehouse.sql import scalar

HEADLINE = "headline"
PROTOCOLS = {
    "districts": "uncleaned records, whole districts held out",
    "paper": "cleaned records of homes, a random 20% held out; both flatter every model",
}


@dataclass(frozen=True, repr=False, eq=False)
class EvaluationReport:
    """What an evaluation found. It prints as the command line prints it."""

    protocol: str
    scores: pd.DataFrame  # the headline rows of floor_scores
    tables: list[str]
    lines: list[str]
    seconds: float

    def __repr__(self) -> str:
        title = f"Floors, protocol '{self.protocol}': {PROTOCOLS[self.protocol]}."
        stored = textwrap.fill(f"Stored in {listed(self.tables)}.", WIDTH)
        return "\n".join([title, *self.lines, "", stored, f"Evaluated in {self.seconds:.1f} s."])


def evaluate_floors(
    con: DuckDBPyConnection,
    progress: Progress,
    *,
    folds: str | Path | None = None,
    protocol: str = "districts",
    study: str | Sequence[str] = (),
    draws: int = 75,
) -> EvaluationReport:
    """Call it inside a write transaction, on a warehouse whose build is current."""
    start = time.perf_counter()
    studies = _chosen_studies(study)
    if protocol not in PROTOCOLS:
        raise CitytwinError(f"'{protocol}' is not a protocol. Choose from: {listed(PROTOCOLS)}.")
    if not isinstance(draws, int) or draws < 1:
        raise CitytwinError(f"--draws must be a whole number from 1, not {draws}.")
    folds = Path(folds).expanduser() if folds else None
    refuse_own_tables(
        con, {name for name, t in declared_tables().items() if t.group == "evaluation"}
    )
    results, lines = {}, []
    with start_build(con, progress) as build:
        trial = make_trial(build, protocol, folds)
        if settings := tuned_settings(con):
            build.notes.append(
                "With the settings in floor_tuning. Where they were chosen on these same records, "
                "citytwin's scores are a little high."
            )
        if scalar(con, "SELECT 1 FROM floor_models WHERE method LIKE 'loaded%'"):
            build.notes.append(
                "These scores are of a model trained on the records here. The build uses a loaded "
                "one, and printed its agreement with them."
            )
        # All are checked first, so that none fails after another has run for minutes.
        parts = {name: rows_for(name, trial) for name in (HEADLINE, *studies)}
        for name, (rows, notes) in parts.items():
            began = time.perf_counter()
            run = partial(_run_and_show, build, f"Evaluating floors: {name}")
            job = Job(rows, settings, draws, run, build.notes if name == HEADLINE else notes)
            results[name] = STUDIES.get(name, headline)(job)
            store(con, protocol, name, results[name])
            details = {"records": len(rows), "settings": settings, "notes": job.notes}
            record(con, protocol, name, folds, details | {"seconds": time.perf_counter() - began})
            lines += describe(name, job.notes, results[name])
    tables = dict.fromkeys(table for each in results.values() for table in each)
    scores = con.execute(
        "FROM floor_scores WHERE protocol = ? AND study = ?", [protocol, HEADLINE]
    ).df()
    return EvaluationReport(
        protocol, scores, [*tables, "floor_evaluations"], lines, time.perf_counter() - start
    )


def _chosen_studies(study: Sequence[str]) -> list[str]:
    asked = [study] if isinstance(study, str) else study
    names = [name.strip() for each in asked for name in each.split(",")]
    for name in names:
        if name not in (*STUDIES, "all"):
            raise CitytwinError(f"'{name}' is not a study. Choose from: {listed(STUDIES)}, all.")
    return [name for name in STUDIES if name in names or "all" in names]


def _run_and_show(
    build: Build, label: str, task: Callable[..., Any], arguments: Iterable[tuple[Any, ...]]
) -> Iterator[Any]:
    total = length_hint(arguments)  # 0 for tasks that are made as they are needed
    build.progress(label, 0)
    for done, result in enumerate(run_tasks(build, task, arguments), 1):
        build.progress(label, done / total if total else 0)
        yield result
