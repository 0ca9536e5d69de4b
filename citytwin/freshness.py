"""Which steps have their inputs, and which must run again."""

import hashlib
import json
from collections.abc import Collection
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from citytwin.steps import LOADED_FROM, STEPS, WRITER, Step, leading_to
from transforms.code import code_digest
from warehouse.schema import create_table, existing_tables, insert_row
from warehouse.sql import literal, scalar

UNLOADED = "unloaded"  # in place of a digest of inputs


class Built(NamedTuple):
    """What a step's tables were made from."""

    inputs: str
    code: str
    settings: dict[str, object]


class Freshness:
    def __init__(self, con: DuckDBPyConnection) -> None:
        self._con = con
        self._existing = existing_tables(con)
        self._sources: dict[str, list[int]] = dict(
            con.execute(
                "SELECT kind, list(source_id ORDER BY source_id) FROM sources GROUP BY kind"
            ).fetchall()
        )
        self._seen: dict[str, int] = dict(
            con.execute(
                "SELECT step, max(last_source_id) FROM runs, unnest(steps) AS s(step) GROUP BY step"
            ).fetchall()
        )
        rows = con.execute("SELECT step, inputs, code, settings FROM built_steps").fetchall()
        self._empty = {table for table in LOADED_FROM if not self._has(table)}
        self.built = {row[0]: Built(row[1], row[2], json.loads(row[3])) for row in rows}

    def missing(self, step: Step) -> list[str]:
        """The loaded tables that the step needs, and that are empty."""
        return [table for table in step.reads if table in self._empty]

    def now(self, step: Step, options: dict[str, object]) -> Built:
        """What the step's tables would be made from, if it ran now."""
        settings = {name: options[name] for name in step.options if options.get(name) is not None}
        return Built(
            _digest([self._state(table) for table in step.inputs]), code_digest(), settings
        )

    def last(self, step: Step) -> Built | None:
        """What they were made from, if they are still there."""
        return self.built.get(step.name) if self._has_tables(step) else None

    def was_built(self, step: Step) -> bool:
        return step.writes[0] in self._seen

    def has_other_files(self, step: Step) -> bool:
        """Whether anything that it rests on was loaded or unloaded after it last ran."""
        loaded = [source for kind in _kinds_under(step) for source in self._sources.get(kind, [])]
        is_newer = max(loaded, default=0) > self._seen.get(step.writes[0], 0)
        return is_newer or (step.name in self.built and self.built[step.name].inputs == UNLOADED)

    def stale_among(self, tables: Collection[str]) -> list[str]:
        """The built ones whose inputs have changed since, in the order of the build."""
        return [table for table, step in WRITER.items() if table in tables and self._is_stale(step)]

    def record(self, step: Step, built: Built, notes: list[str]) -> None:
        self._forget(step)
        insert_row(self._con, "built_steps", {"step": step.name, "notes": notes} | built._asdict())
        self.built[step.name] = built
        self._existing.update(step.writes)

    def clear(self, step: Step) -> None:
        """Leave its tables empty, so that no old result outlives its input."""
        if step.name in self.built or step.writes[0] in self._seen or not self._has_tables(step):
            self._forget(step)
            self.forget_cells(step)
            for table in step.writes:
                create_table(self._con, table)

    def outdate(self, kind: str) -> list[Step]:
        """The steps that rest on unloaded files: cleared if they have no input left, else stale."""
        steps = [step for step in STEPS if self.was_built(step) and kind in _kinds_under(step)]
        for step in steps:
            if self.missing(step):
                self.clear(step)
            else:
                last = self.built.get(step.name, Built("", "", {}))
                self.record(step, last._replace(inputs=UNLOADED), [])
        return steps

    def forget_cells(self, step: Step) -> None:
        """Have it work on every map cell again, if it works by cells."""
        self._con.execute(f"DELETE FROM built_cells WHERE step = {literal(step.writes[0])}")

    def _has(self, table: str) -> bool:
        if table == "points":  # an empty scan is an answer too: it shows nothing
            return bool(self._files(table))
        return bool(scalar(self._con, f"SELECT 1 FROM {table.partition('.')[0]} LIMIT 1"))

    def _is_stale(self, step: Step) -> bool:
        if not self.was_built(step) or self.missing(step):
            return False
        return self.has_other_files(step) or any(map(self._has_other_inputs, leading_to(step)))

    def _has_other_inputs(self, step: Step) -> bool:
        if last := self.last(step):
            return last.inputs != self.now(step, {}).inputs
        # Format 1 kept no digests, but neither had it reviews.
        return "reviews" in step.inputs and bool(scalar(self._con, "SELECT count(*) FROM reviews"))

    def _has_tables(self, step: Step) -> bool:
        return self._existing.issuperset(step.writes)

    def _forget(self, step: Step) -> None:
        self.built.pop(step.name, None)
        self._con.execute(f"DELETE FROM built_steps WHERE step = {literal(step.name)}")

    def _files(self, table: str) -> list[int]:
        return [source for kind in LOADED_FROM[table] for source in self._sources.get(kind, [])]

    def _state(self, table: str) -> object:
        if table in LOADED_FROM:
            return self._files(table)
        if table in WRITER:
            built = self.built.get(WRITER[table].name)
            return built and (built.inputs, built.settings)
        if table in self._existing:  # a small table that neither load nor build writes
            return scalar(self._con, f"SELECT sum(hash(t)) FROM {table} AS t")
        return None


def _kinds_under(step: Step) -> set[str]:
    """The kinds of file that it rests on."""
    tables = {table for earlier in leading_to(step) for table in earlier.inputs}
    return {kind for table in tables for kind in LOADED_FROM.get(table, ())}


def _digest(state: object) -> str:
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()[:16]
