"""Run the build steps whose inputs or settings changed, and record the run."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec

import duckdb
from duckdb import DuckDBPyConnection

from citytwin.freshness import Freshness
from citytwin.steps import LOADED_FROM, Step
from transforms.scratch import scratch_cleared
from transforms.step import Build, Skipped, start_build
from warehouse.errors import CitytwinError
from warehouse.links import check_links
from warehouse.messages import Progress, counted
from warehouse.schema import insert_row, refuse_own_tables, replace_table, utc_now
from warehouse.sql import scalar, sql_file

ASKED_FOR_AS = {"solids": "buildings with LoD2 shapes"}
LIBRARIES = ("citytwin", "duckdb", "ibis-framework", "lightgbm", "numba", "numpy", "scikit-learn")


@dataclass(frozen=True, repr=False)
class BuildReport:
    """What a build did. It prints as the command line prints it."""

    steps: list[str]
    lines: list[str]
    seconds: float

    def __repr__(self) -> str:
        return "\n".join([*self.lines, f"Built in {self.seconds:.1f} s."])


def run_steps(
    con: DuckDBPyConnection,
    steps: Sequence[Step],
    progress: Progress,
    options: Mapping[str, object] | None = None,
    force: bool = False,
    scheduler: str | None = None,
) -> BuildReport:
    refuse_own_tables(con, {table for step in steps for table in step.writes})
    if any("points" in step.reads for step in steps):
        check_links(con)
    with scratch_cleared(con):
        return _run_steps(con, steps, progress, options, force, scheduler)


def _run_steps(
    con: DuckDBPyConnection,
    steps: Sequence[Step],
    progress: Progress,
    options: Mapping[str, object] | None,
    force: bool,
    scheduler: str | None,
) -> BuildReport:
    started_at, start = utc_now(), time.perf_counter()
    fresh, ran, current, lines = Freshness(con), [], [], []
    missing = {step: fresh.missing(step) for step in steps}
    idle = _idle_targets(missing)
    if all(missing[step] for step in steps if step.target):
        wanted = " or ".join(idle.values())
        raise CitytwinError(f"There is nothing to build yet. First load {wanted}.")
    with start_build(con, progress, scheduler) as build:
        build.options = dict(options or {})
        for step in steps:
            name = step.writes[0]
            try:
                if missing[step]:
                    raise Skipped(f"For this step, load {_asked_for(missing[step])}.")
                notes = _bring_up_to_date(build, step, fresh, force)
            except Skipped as why:
                fresh.clear(step)
                if step.target and step.target not in idle:
                    lines.append(f"{name}: skipped. {why}")
                continue
            current.append(name)
            ran += [name] * (notes is not None)
            rows = scalar(con, f"SELECT count(*) FROM {name}")
            if rows or step.target or notes:
                lines.append(f"{name}: {counted(rows, 'row')}" + ", up to date" * (notes is None))
                lines += [f"  {note}" for note in notes or ()]
    lines += [f"{target}: skipped. For it, load {wanted}." for target, wanted in idle.items()]
    seconds = time.perf_counter() - start
    run = {
        "run_id": scalar(con, "SELECT count(*) + 1 FROM runs"),
        "started_at": started_at,
        "seconds": seconds,
        "last_source_id": scalar(con, "SELECT max(source_id) FROM sources"),
        "steps": current,
        "settings": build.settings,
        "seed": build.seed,
        "versions": {library: version(library) for library in LIBRARIES},
        "notes": build.notes,
    }
    insert_row(con, "runs", run)
    return BuildReport(ran, lines, seconds)


def _idle_targets(missing: dict[Step, list[str]]) -> dict[str, str]:
    """The targets of which no step can run, each with the least that would start it."""
    needs: dict[str, list[list[str]]] = {}
    for step, tables in missing.items():
        if step.target:
            needs.setdefault(step.target, []).append(tables)
    return {target: _asked_for(min(each, key=len)) for target, each in needs.items() if all(each)}


def _asked_for(tables: list[str]) -> str:
    return " and ".join(dict.fromkeys(ASKED_FOR_AS.get(t, LOADED_FROM[t][0]) for t in tables))


def _bring_up_to_date(build: Build, step: Step, fresh: Freshness, force: bool) -> list[str] | None:
    """What the step said, or None if it did not need to run."""
    last, now = None if force else fresh.last(step), fresh.now(step, build.options)
    if last == now:
        return None
    build.progress(f"Building {step.writes[0]}", 0)
    build.same_inputs = last is not None and (last.inputs, last.code) == (now.inputs, now.code)
    if last is None or (last.code, last.settings) != (now.code, now.settings):
        fresh.forget_cells(step)
    said = len(build.notes)
    _run(build, step)
    fresh.record(step, now, build.notes[said:])
    return build.notes[said:]


def _run(build: Build, step: Step) -> None:
    module = f"transforms.{step.name}"
    try:
        if find_spec(module):
            import_module(module).run(build)
        else:
            replace_table(build.con, step.writes[0], sql_file(*module.rsplit(".", 1)))
    except OSError as error:
        remedy = "Check that file, and build again."
        if re.search("libg?omp", str(error)):  # LightGBM's wheels do not carry it
            remedy = "Install the OpenMP runtime: apt install libgomp1, or brew install libomp."
        raise CitytwinError(f"The step {step.name} failed: {error}. {remedy}") from error
    except duckdb.OperationalError:
        raise  # disk or memory, which the transaction reports
    except duckdb.Error as error:
        raise CitytwinError(
            f"The step {step.name} failed, so the warehouse keeps its earlier results. {error}"
        ) from error
