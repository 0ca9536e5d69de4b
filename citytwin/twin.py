"""The public class. Heavy libraries are imported by the methods that need them."""

from __future__ import annotations

import dataclasses
import datetime
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from citytwin.decisions import new_decision
from citytwin.freshness import Freshness
from citytwin.queries import as_frame, querying
from citytwin.query_notes import query_notes
from citytwin.reviews import Receipt, accept, writing
from citytwin.status import Status, read_status
from citytwin.steps import LOADED_FROM, TARGETS, WRITER, steps_for
from warehouse.connection import connect_read_only, require_file
from warehouse.errors import CitytwinError
from warehouse.inbox import waiting
from warehouse.messages import Progress, listed, no_progress

if TYPE_CHECKING:
    import ibis
    import pandas as pd

    from citytwin.build import BuildReport
    from citytwin.evaluate import EvaluationReport
    from citytwin.evaluate_spaces import SpacesReport
    from citytwin.explain import Explanation
    from citytwin.ibis_tables import IbisTables
    from warehouse.export import ExportReport
    from warehouse.loading.load import LoadReport

Files = str | Path | Iterable[str | Path]
MOMENT = 0.25  # seconds: time for a query to end, not for a build


class Twin:
    """One warehouse file. Each call opens and closes it; only `table` keeps it open.

    A call that reads waits `wait` seconds for a load or a build, and then raises Busy.
    """

    def __init__(
        self, path: str | Path, progress: Progress | None = None, *, wait: float | None = None
    ) -> None:
        self._wait = wait
        self.path = Path(path).expanduser().absolute()
        self._progress = progress or no_progress
        self._ibis: IbisTables | None = None

    def load(
        self,
        kind: str,
        *files: Files,
        crs: str | int | None = None,
        map: Mapping[str, str] | None = None,
        feature: str | Sequence[str] = (),
        residential: str | Sequence[str | int] = (),
        date: str | datetime.date | None = None,
        layer: str | None = None,
        height_unit: str | None = None,
        scale: float | str | None = None,
        up: str | None = None,
        attributes: str | Path | None = None,
        building: str | int | None = None,
        link: bool = False,
        replace: bool = False,
    ) -> LoadReport:
        """Load files, folders or globs of one kind, such as `buildings`: all or nothing.

        The keywords are the options of `citytwin load`, such as map={"floors": "storeys"}.
        """
        from warehouse.loading.load import load
        from warehouse.loading.options import parse_options
        from warehouse.loading.request import files_to_load

        options = parse_options(
            crs,
            map,
            feature,
            residential,
            date,
            layer,
            height_unit,
            scale,
            up,
            attributes,
            building,
            link,
        )
        try:
            paths, notes = files_to_load(kind, _flat(files), options)
            with self._writing() as con:
                report = load(con, kind, paths, options, replace, self._progress)
        except CitytwinError as error:
            raise CitytwinError(f"{error}\nNothing was loaded.") from error.__cause__
        report.notes.extend(notes)
        return report

    def unload(self, kind: str, *files: Files) -> list[str]:
        """Take files out again, with their rows. Reviews stay. Returns what there is to say."""
        from citytwin.unload import unload
        from warehouse.loading.request import check_kind

        check_kind(kind)
        require_file(self.path)
        named = _flat(files)
        if not named or "" in named:  # which as a path is the current folder, with all in it
            raise CitytwinError(f"Name the {kind} to unload. The table sources lists them.")
        with self._writing() as con:
            return unload(con, kind, named)

    def build(
        self,
        target: str | None = None,
        *,
        threshold: float | str | None = None,
        ceiling: float | str | None = None,
        paper: bool = False,
        each_model: bool = False,
        force: bool = False,
        scheduler: str | None = None,
    ) -> BuildReport:
        """Compute what follows from the loaded files, where they changed: all or nothing.

        The keywords are the options of `citytwin build`, such as threshold=0.1 or "30%".
        """
        from citytwin.build import run_steps
        from transforms.objects.thresholds import parse_ceiling, parse_threshold

        if target not in (None, *TARGETS):
            raise CitytwinError(f"'{target}' cannot be built. Choose from: {listed(TARGETS)}.")
        options = {
            "target": target,
            "threshold": parse_threshold(threshold),
            "ceiling": parse_ceiling(ceiling),
            "paper": paper or None,
            "each_model": each_model or None,
        }
        require_file(self.path)
        with self._writing() as con:
            return run_steps(con, steps_for(target), self._progress, options, force, scheduler)

    def evaluate(
        self,
        target: str = "floors",
        *,
        folds: str | Path | None = None,
        protocol: str = "districts",
        study: str | Sequence[str] = (),
        draws: int = 75,
    ) -> EvaluationReport | SpacesReport:
        """Score the floors against the records, or the rooms against their functions."""
        if target not in ("floors", "spaces"):
            raise CitytwinError(f"'{target}' cannot be evaluated. Choose from: floors, spaces.")
        if target == "spaces":
            from citytwin.evaluate_spaces import evaluate_spaces

            if folds or study or protocol != "districts":
                raise CitytwinError("--folds, --protocol and --study are for floors, not spaces.")
            self._require_build("space_cluster_profiles")
            with self._writing() as con:
                return evaluate_spaces(con, self._progress)
        from citytwin.evaluate import evaluate_floors

        self._require_build()
        with self._writing() as con:
            return evaluate_floors(
                con, self._progress, folds=folds, protocol=protocol, study=study, draws=draws
            )

    def explain(self, building_id: str | int) -> Explanation:
        """The features that moved a building's floors, and the most alike ones with records."""
        from citytwin.explain import explain

        self._require_build()
        with connect_read_only(self.path, self._wait) as con:
            return explain(con, str(building_id))

    def review(
        self,
        flag_id: str | int,
        decision: str,
        *,
        floors: int | None = None,
        reviewer: str | None = None,
        note: str = "",
        seen: Mapping[str, Any] | None = None,
    ) -> Receipt:
        """Keep a decision on a flag, even during a build: confirm, correct, visit or undo.

        `seen` is the row that the reviewer had on screen: of record_flags, with recorded_floors
        and floors. With it the call is quickest, and leaves folding in to the next write.
        """
        decided = new_decision(flag_id, decision, floors, reviewer, note, seen)
        receipt = accept(self.path, decided, MOMENT if seen is None else 0)
        with suppress(CitytwinError):  # the decision is safe, whatever happens now
            if seen is None and receipt.checked:
                self.fold_reviews()
            elif self._ibis:
                self._ibis.reconnect()
        return receipt

    def fold_reviews(self) -> None:
        """Move waiting decisions into the file, for other clients and copies. Busy if in use."""
        require_file(self.path)
        with self._writing(MOMENT):
            pass

    def save_model(self, out: str | Path) -> None:
        """Write the floor model as JSON, for `load("model", ...)` in another warehouse."""
        from warehouse.export import export_model

        self._require_build()
        with connect_read_only(self.path, self._wait) as con:
            export_model(con, Path(out).expanduser(), self.path)

    def sql(self, query: str, parameters: Any = None) -> pd.DataFrame:
        """The rows of a read-only query, with geometry as shapely objects."""
        with querying(self.path, query, parameters, self._wait, spatial=False) as (_, rows):
            return as_frame(rows)

    @contextmanager
    def relation(self, query: str, parameters: Any = None) -> Iterator[DuckDBPyRelation]:
        """A query as a DuckDB relation, for Arrow, Polars or results larger than memory."""
        with querying(self.path, query, parameters, self._wait) as (_, rows):
            yield rows

    def export(self, table_or_query: str | ibis.Table, out: str | Path) -> ExportReport:
        """Write a table, a map, a point cloud or a 3D scene, by the extension of `out`."""
        from warehouse.export import export, writer_for

        out = Path(out).expanduser()
        added = writer_for(out).reads
        query = table_or_query.compile() if hasattr(table_or_query, "compile") else table_or_query
        if not isinstance(query, str):
            raise CitytwinError("export takes a table's name, a query or an ibis table.")
        if query.strip().isidentifier():
            query = f"FROM {query}"
        with querying(self.path, query, wait=self._wait) as (con, rows):
            report = export(con, rows, out, self.path)
            notes = [*report.notes, *query_notes(con, query, self.path, added)]
        return dataclasses.replace(report, notes=notes)

    def dashboard(self, port: int = 8501, *, basemap: bool = False) -> None:
        """Serve the dashboard on 127.0.0.1 until it is interrupted."""
        from citytwin.serve import serve

        require_file(self.path)
        try:
            serve(self.path, port, basemap)
        finally:
            with suppress(CitytwinError):  # else they wait for the next write
                if waiting(self.path):
                    self.fold_reviews()

    def status(self) -> Status:
        """What is loaded, built, stale and rejected."""
        with connect_read_only(self.path, self._wait) as con:
            return read_status(con, self.path)

    def table(self, name: str) -> ibis.Table:
        """An ibis table. It keeps other programs from writing the file until `close`."""
        from citytwin.ibis_tables import IbisTables

        self._ibis = self._ibis or IbisTables(self.path, self._wait)
        return self._ibis.table(name)

    def close(self) -> None:
        if self._ibis:
            self._ibis.disconnect()
            self._ibis = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Twin({str(self.path)!r})"

    def _require_build(self, table: str = "floor_predictions") -> None:
        with connect_read_only(self.path, self._wait) as con:
            fresh = Freshness(con)
        if missing := fresh.missing(WRITER[table]):
            kind = LOADED_FROM[missing[0]][0]
            raise CitytwinError(
                f"{self.path} has no {kind} yet. Run: citytwin load {self.path} {kind} FILE"
            )
        if fresh.has_other_files(WRITER[table]) or not fresh.was_built(WRITER[table]):
            raise CitytwinError(
                f"{self.path} has files that are not built yet. Run: citytwin build {self.path}"
            )

    @contextmanager
    def _writing(self, wait: float | None = None) -> Iterator[DuckDBPyConnection]:
        if self._ibis:
            self._ibis.disconnect()
        try:
            with writing(self.path, wait) as con:
                yield con
        finally:
            if self._ibis:
                self._ibis.reconnect()


def _flat(files: Iterable[Files]) -> list[str | Path]:
    return [file for each in files for file in ([each] if isinstance(each, str | Path) else each)]
