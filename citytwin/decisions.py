"""A reviewer's decision: checked as it is typed, and matched to the flag that it is about."""

import getpass
import json
import uuid
from collections.abc import Mapping
from numbers import Real
from typing import Any

from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.inbox import Decision
from warehouse.messages import listed
from warehouse.schema import utc_now
from warehouse.sql import literal

DECISIONS = ("confirm", "correct", "visit", "undo")
MOST_FLOORS = 200
LONGEST_TEXT = 10_000
Flag = dict[str, Any]
# What a decision keeps of its flag.
ABOUT = (
    "flag_id", "subject", "topic", "building_id", "recorded_value", "recorded_floors",
    "predicted_floors", "judged_height",
)  # fmt: skip


def new_decision(
    flag_id: object,
    decision: str,
    floors: object,
    reviewer: str | None,
    note: str | None,
    seen: Mapping[str, Any] | None,
) -> Decision:
    word = str(decision).strip().lower()
    if word not in DECISIONS:
        raise CitytwinError(f"'{decision}' is no decision. Choose from: {listed(DECISIONS)}.")
    if floors is not None and word != "correct":
        raise CitytwinError(f"--floors goes with correct, not with {word}.")
    if floors is not None and _number(floors) not in range(1, MOST_FLOORS + 1):
        raise CitytwinError(f"--floors is {floors!r}. Give a whole number, 1 to {MOST_FLOORS}.")
    return {
        "review_id": uuid.uuid4().hex,
        "flag_id": _text(flag_id, "flag id"),
        "decision": word,
        "corrected_floors": _number(floors),
        "reviewer": _text(reviewer, "reviewer") or _login_name(),
        "note": _text(note, "note") or None,
        "decided_at": utc_now().isoformat(" ", "microseconds"),
        "seen": {} if seen is None else _values(seen),
    }


def flags_named(
    con: DuckDBPyConnection, decisions: list[Decision], table: str = "known_flags"
) -> dict[str, list[Flag]]:
    """For each id that was typed, the flag of that id, or else the flags of that building."""
    typed = {decision["flag_id"] for decision in decisions}
    by_id = _flags(con, table, "flag_id", [each.lower() for each in typed])
    found = {each: by_id[each.lower()] for each in typed if each.lower() in by_id}
    if buildings := sorted(typed - set(found)):
        import pyarrow as pa

        from warehouse.loading.ids import id_keys

        keys = id_keys(pa.array(buildings)).to_pylist()
        by_key = _flags(con, table, "subject", keys)
        found |= {each: by_key.get(key, []) for each, key in zip(buildings, keys, strict=True)}
    return found


def match(decision: Decision, named: dict[str, list[Flag]]) -> Decision:
    """The decision with the values that it is about. Raises if it fits no flag."""
    typed = decision["flag_id"]
    found = named[typed]
    if not found:
        raise CitytwinError(
            f"No flag has the id {typed}, and no building of that id has a flag. "
            "See the table record_flags."
        )
    if len(found) > 1:
        choice = listed(f"{flag['flag_id']} ({flag['topic']})" for flag in found)
        raise CitytwinError(f"Building {typed} has several flags. Name one: {choice}.")
    matched = decision | found[0] | decision["seen"]
    floors, on_floors = matched["corrected_floors"], matched["topic"] == "floors"
    if on_floors and floors is None and matched["decision"] == "correct":
        raise CitytwinError(f"To correct {typed}, give the right count, as in --floors 3.")
    if not on_floors and floors is not None:
        raise CitytwinError(f"The flag {typed} is not about floors. Leave out --floors.")
    if floors is not None and floors == matched["recorded_floors"]:
        return matched | {"decision": "confirm", "corrected_floors": None}
    return matched


def _flags(
    con: DuckDBPyConnection, table: str, column: str, values: list[str]
) -> dict[str, list[Flag]]:
    """By their value in the column: those that were raised last."""
    found: dict[str, list[Flag]] = {}
    rows = con.execute(f"""
        SELECT {", ".join(ABOUT)} FROM {table}
        WHERE {column} IN (SELECT unnest(from_json({literal(json.dumps(values))}, '["VARCHAR"]')))
        QUALIFY last_run_id = max(last_run_id) OVER (PARTITION BY {column})
    """).fetchall()
    for row in rows:
        flag = dict(zip(ABOUT, row, strict=True))
        found.setdefault(flag[column], []).append(flag)
    return found


def _values(seen: Mapping[str, Any]) -> dict[str, object]:
    value = seen.get("recorded_value")
    values = {
        "recorded_value": _text(value, "recorded value") if isinstance(value, str) else None,
        "recorded_floors": _number(seen.get("recorded_floors")),
        "predicted_floors": _number(seen.get("floors")),
        "judged_height": _number(seen.get("judged_height")),
    }
    return {name: value for name, value in values.items() if value is not None}


def _number(value: object) -> float | None:
    """None for pandas' kinds of nothing too, and for what no INTEGER column can hold."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return None
    if not -(2**31) <= float(value) < 2**31:  # NaN too
        return None
    return int(float(value)) if float(value).is_integer() else float(value)


def _text(value: object, name: str) -> str:
    text = "" if value is None else str(value).strip()
    if len(text) > LONGEST_TEXT:
        raise CitytwinError(f"The {name} is over {LONGEST_TEXT:,} characters long. Shorten it.")
    # DuckDB takes neither half a character nor a NUL, and one bad row would block the inbox.
    return text.encode(errors="replace").decode().replace("\0", "?")


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError) as error:  # a container's user may have no name
        raise CitytwinError("Say who decides, with --reviewer NAME.") from error
