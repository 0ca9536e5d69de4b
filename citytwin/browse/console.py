"""Run a stranger's SELECT in a process of its own, which is killed at a limit or for a writer."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pyarrow as pa

from citytwin.queries import querying
from warehouse.errors import CitytwinError
from warehouse.export import export
from warehouse.sql import literal
from warehouse.writer_intent import writer_waiting

MOST_CHARACTERS = 100_000
POLL_SECONDS = 0.02
ELSEWHERE = "Narrow it, or run it without limits with citytwin sql or citytwin export."


@dataclass(frozen=True)
class Limits:
    seconds: float = 30
    rows: int = 100_000
    result_mb: float = 50
    memory_mb: int = 2_000


LIMITS = Limits()


@dataclass(frozen=True)
class Result:
    query: str
    rows: pa.Table
    cut: str | None  # the limit that ended the rows early, in words
    seconds: float


def run_query(path: Path, query: str, limits: Limits = LIMITS) -> Result:
    if len(query) > MOST_CHARACTERS:
        raise CitytwinError(f"The query is over {MOST_CHARACTERS:,} characters long. {ELSEWHERE}")
    started = time.monotonic()
    with TemporaryDirectory(prefix="citytwin-") as name:
        folder = Path(name)
        request = {"path": str(path.absolute()), "query": query, "limits": asdict(limits)}
        (folder / "request.json").write_text(json.dumps(request))
        with subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.console_worker"],
            cwd=folder,
            env=os.environ | {"PROJ_NETWORK": "OFF"},
            stdin=subprocess.PIPE,  # it ends itself when this closes, should we be killed
            stdout=subprocess.DEVNULL,
        ) as worker:
            try:
                _watch(worker, path, limits, started)
            finally:
                worker.kill()
        if worker.returncode:
            raise CitytwinError(f"The query crashed DuckDB. The twin is unharmed. {ELSEWHERE}")
        answer = json.loads((folder / "answer.json").read_text())
        if "error" in answer:
            raise CitytwinError(answer["error"])
        rows = pa.ipc.open_stream((folder / "rows.arrow").read_bytes()).read_all()
    return Result(query, rows, answer["cut"], time.monotonic() - started)


def as_file(path: Path, result: Result, extension: str) -> bytes:
    """The result as `export` writes it. The query does not run again."""
    with TemporaryDirectory(prefix="citytwin-") as folder, querying(path, "SELECT 1") as (con, _):
        con.register("console_result", result.rows)
        # The exporters look in a query's text for signs that it moved geometry to another system.
        rows = con.sql(f"FROM console_result WHERE {literal(result.query)} IS NOT NULL")
        return export(con, rows, Path(folder, f"query.{extension}"), path).path.read_bytes()


def out_of_memory(limits: Limits) -> str:
    return f"The query was stopped: it needs over {limits.memory_mb:,} MB of memory. {ELSEWHERE}"


def _watch(worker: subprocess.Popen[bytes], path: Path, limits: Limits, started: float) -> None:
    process = psutil.Process(worker.pid)
    while worker.poll() is None:
        if writer_waiting(path):
            raise CitytwinError(
                "The query was stopped to let a load or a build write the twin. Run it again "
                "when that has finished."
            )
        if time.monotonic() - started > limits.seconds:
            raise CitytwinError(f"The query was stopped after {limits.seconds:g} s. {ELSEWHERE}")
        # DuckDB's own limit does not count strings, lists, geometry or our functions.
        with suppress(psutil.NoSuchProcess):
            if process.memory_info().rss > limits.memory_mb * 1e6:
                raise CitytwinError(out_of_memory(limits))
        time.sleep(POLL_SECONDS)
