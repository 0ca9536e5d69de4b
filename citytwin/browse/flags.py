"""The flags to review, as they stand now. Decisions change them, so none of this is cached."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from citytwin.browse.state import Busy, reading
from citytwin.decisions import MOST_FLOORS
from citytwin.queries import as_frame
from citytwin.reviews import show_waiting
from citytwin.twin import Twin
from warehouse.inbox import waiting

STATUSES = {
    "new": "New",
    "open": "Open",
    "reopened": "Reopened",
    "visit": "Needs a visit",
    "dismissed": "Record is right",
    "corrected": "Corrected",
    "resolved": "Resolved by the register",
}
TO_DO = ("new", "open", "reopened")
DECIDED = ("visit", "dismissed", "corrected")
KINDS = {
    "impossible": "Impossible floors",
    "contradictory": "Records contradict",
    "unlikely": "Unlikely floors",
    "doubtful_measurement": "Doubtful height",
    "storeys": "Floors differ by source",
    "demolished": "Seems demolished",
    "unregistered": "Seems unregistered",
    "net_area": "Unlikely net area",
}
ANSWERS = {  # to a flag that is not about floors: the words for `correct` and for `confirm`
    "demolished": ("It is gone", "It still stands"),
    "unregistered": ("It should be registered", "Nothing to register"),
    "net_area": ("The area is wrong", "Record is right"),
}
READ_AHEAD = 200  # flags, enough to go on reviewing through a long build

# A row of record_flags, with topic, address, recorded_floors, floors and an IFC's model_floors.
Flag = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Tally:
    rows: pd.DataFrame  # kind, status, flags

    def count(self, statuses: tuple[str, ...] = (), kinds: tuple[str, ...] = ()) -> int:
        """Empty means all."""
        rows = self.rows[self.rows["status"].isin(statuses)] if statuses else self.rows
        return int((rows[rows["kind"].isin(kinds)] if kinds else rows)["flags"].sum())

    @property
    def kinds(self) -> list[str]:
        return sorted(set(self.rows["kind"]))


def read_tally(twin: Twin) -> Tally:
    return Tally(
        _query(twin, "SELECT kind, status, count(*) AS flags FROM record_flags GROUP BY ALL")
    )


def worst_first(
    twin: Twin, statuses: tuple[str, ...], kinds: tuple[str, ...], skip: int = 0
) -> list[Flag]:
    condition = (
        "(len($1) = 0 OR list_contains($1, status)) AND (len($2) = 0 OR list_contains($2, kind))"
    )
    return _flags(twin, condition, [list(statuses), list(kinds)], skip)


def flag_by_id(twin: Twin, flag_id: str) -> Flag | None:
    return next(iter(_flags(twin, "flag_id = $1", [flag_id])), None)


def flags_of(twin: Twin, building_id: str) -> list[Flag]:
    query = "FROM record_flags WHERE building_id = $1 AND status <> 'resolved' ORDER BY score DESC"
    return _records(_query(twin, query, [building_id]))


def history(twin: Twin, flag_id: str) -> pd.DataFrame:
    return _query(
        twin,
        """SELECT
            strftime(decided_at, '%Y-%m-%d %H:%M') AS "When (UTC)",
            reviewer AS "Who",
            concat_ws(' to ', decision, corrected_floors) AS "Decision",
            note AS "Note"
        FROM reviews WHERE flag_id = $1 ORDER BY decided_at DESC LIMIT 10""",
        [flag_id],
    )


def latest_decision(twin: Twin, flag_id: str) -> dict[str, Any] | None:
    """Whoever made it. During a build, only those that are still in the inbox are known."""
    try:
        query = "FROM reviews WHERE flag_id = $1 ORDER BY review_number"
        decisions = _records(_query(twin, query, [flag_id]))
    except Busy:
        decisions = [each for each in waiting(twin.path) if each["flag_id"] == flag_id]
    return decisions[-1] if decisions else None


def corrections_file(path: Path, extension: str) -> bytes:
    with TemporaryDirectory() as folder:
        out = Path(folder, f"corrections.{extension}")
        Twin(path).export("corrections", out)
        return out.read_bytes()


def name_of(flag: Flag) -> str:
    return flag["address"] or flag["building_id"] or f"A structure of {flag['geom'].area:,.0f} m²"


def answers(flag: Flag) -> tuple[str, str]:
    return ANSWERS.get(flag["kind"], ("The flag is right", "Record is right"))


def offered_floors(flag: Flag) -> int:
    """What to offer as a correction: the first other source that differs from the record."""
    counts = [count for count in (flag["model_floors"], flag["floors"]) if count]
    differing = [count for count in counts if count != flag["recorded_floors"]]
    return int(min(next(iter(differing + counts), 1), MOST_FLOORS))


def kind_name(kind: str) -> str:
    return KINDS.get(kind, kind.replace("_", " ").capitalize())


def _flags(twin: Twin, condition: str, parameters: list[Any], skip: int = 0) -> list[Flag]:
    query = f"""
        WITH chosen AS MATERIALIZED (
            FROM record_flags WHERE {condition}
            ORDER BY score DESC, flag_id LIMIT {READ_AHEAD} OFFSET {skip:d}
        ),
        facts AS (
            SELECT building_id, address, recorded_floors, floors
            FROM buildings SEMI JOIN chosen USING (building_id)
            JOIN floor_predictions USING (building_id)
        )
        FROM chosen
        JOIN (SELECT flag_id, topic FROM known_flags) USING (flag_id)
        LEFT JOIN facts USING (building_id)
        ORDER BY score DESC, flag_id
    """
    rows = _query(twin, query, parameters)
    modelled = {}
    if (on_storeys := rows["kind"] == "storeys").any():  # else the table may not be there
        tallest = "SELECT building_id, max(model_floors) FROM model_links GROUP BY building_id"
        modelled = dict(_query(twin, tallest).dropna().to_numpy().tolist())
    return _records(rows.assign(model_floors=rows["building_id"].map(modelled).where(on_storeys)))


def _query(twin: Twin, query: str, parameters: list[Any] | None = None) -> pd.DataFrame:
    """Unlike `twin.sql` it does not load spatial, which takes longer than any of these queries."""
    with reading(twin) as con:
        show_waiting(con, twin.path)
        return as_frame(con.sql(query, params=parameters))


def _records(rows: pd.DataFrame) -> list[Flag]:
    return rows.astype(object).where(rows.notna(), None).to_dict("records")
