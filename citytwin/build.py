"""Run the build steps, and record the run."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec

import duckdb
from duckdb import DuckDBPyConnection

from citytwin.steps import Step
from transforms.step import Build, local_build
from warehouse.errors import CitytwinError
from warehouse.messages import Progress, counted
from warehouse.schema import LOADED, create_table, declared_tables, insert_row, replace_table
from warehouse.sql import scalar, sql_file

LOADED_AS = {"solids": "buildings with LoD2 shapes"}
LIBRARIES = ("citytwin", "duckdb", "ibis-framework", "lightgbm", "numba", "numpy", "scikit-learn")


@dataclass(frozen=True, repr=False)
class BuildReport:
    """What a build did. It prints as the command line prints it."""

    steps: list[str]
    lines: list[str]
    seconds: float

    def __repr__(self) -> str:
        return "\n".join([*self.lines, f"Built in {self.seconds:.1f} s."])


def run_steps(con: DuckDBPyConnection, steps: Sequence[Step], progress: Progress) -> BuildReport:
    started_at, start = datetime.now(UTC).replace(tzinfo=None), time.perf_counter()
    ran, lines = [], []
    with local_build(con, progress) as build:
        for step in steps:
            name = step.writes[0]
            if missing := _missing_inputs(con, step):
                for table in step.writes:  # empty, so that no old result outlives its input
                    create_table(con, table)
                lines.append(f"{name}: skipped. For this step, load {' and '.join(missing)}.")
                continue
            progress(f"Building {name}", 0)
            said = len(build.notes)
            _run(build, step)
            ran.append(name)
            lines.append(f"{name}: {counted(scalar(con, f'SELECT count(*) FROM {name}'), 'row')}")
            lines += [f"  {note}" for note in build.notes[said:]]
    if not ran:
        raise CitytwinError("There is nothing to build yet. Load footprints first, as buildings.")
    seconds = time.perf_counter() - start
    run = {
        "run_id": scalar(con, "SELECT count(*) + 1 FROM runs"),
        "started_at": started_at,
        "seconds": seconds,
        "last_source_id": scalar(con, "SELECT max(source_id) FROM sources"),
        "steps": ran,
        "settings": build.settings,
        "seed": build.seed,
        "versions": {library: version(library) for library in LIBRARIES},
        "notes": build.notes,
    }
    insert_row(con, "runs", run)
    return BuildReport(ran, lines, seconds)


def _missing_inputs(con: DuckDBPyConnection, step: Step) -> list[str]:
    loaded = (table for table in step.reads if declared_tables()[table].group == LOADED)
    return [
        LOADED_AS.get(table, table)
        for table in loaded
        if not scalar(con, f"SELECT 1 FROM {table} LIMIT 1")
    ]


def _run(build: Build, step: Step) -> None:
    module = f"transforms.{step.name}"
    try:
        if find_spec(module):
            import_module(module).run(build)
        else:
            replace_table(build.con, step.writes[0], sql_file(*module.rsplit(".", 1)))
    except OSError as error:  # LightGBM's wheels do not carry the OpenMP runtime
        raise CitytwinError(
            f"The step {step.name} could not start: {error}. If that names libgomp or libomp, "
            "install it: apt install libgomp1, or brew install libomp."
        ) from error
    except duckdb.OperationalError:
        raise  # disk or memory, which the transaction reports
    except duckdb.Error as error:
        raise CitytwinError(
            f"The step {step.name} failed, so the warehouse keeps its earlier results. {error}"
        ) from error
