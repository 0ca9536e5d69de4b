"""A reviewer's decision: checked as it is typed, and matched to the flag that it is about."""

import getpass
import math
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from numbers import Real
from typing import Any

from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.inbox import Decision
from warehouse.messages import listed
from warehouse.sql import literal

DECISIONS = ("confirm", "correct", "visit", "undo")
MOST_FLOORS = 200
LONGEST_TEXT = 10_000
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
    on_screen = {} if seen is None else dict(seen)
    names = {"floors": "predicted_floors"}
    return {
        "review_id": uuid.uuid4().hex,
        "flag_id": _text(flag_id, "flag id"),
        "decision": word,
        "corrected_floors": _number(floors),
        "reviewer": _text(reviewer, "reviewer") or _login_name(),
        "note": _text(note, "note") or None,
        "decided_at": datetime.now(UTC).replace(tzinfo=None).isoformat(" ", "microseconds"),
        "seen": {
            names.get(name, name): value
            for name in ("recorded_floors", "floors", "judged_height")
            if (value := _number(on_screen.get(name))) is not None
        },
    }


def match(con: DuckDBPyConnection, decision: Decision, flags: str = "known_flags") -> Decision:
    """The decision with the values that it is about. Raises if it fits no flag."""
    typed = decision["flag_id"]
    found = _flags(con, flags, f"flag_id = {literal(typed.lower())}") or _of_building(
        con, flags, typed
    )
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


def _of_building(con: DuckDBPyConnection, flags: str, building_id: str) -> list[dict[str, Any]]:
    import pyarrow as pa

    from warehouse.loading.ids import id_keys

    key = id_keys(pa.array([building_id]))[0].as_py()
    return _flags(
        con,
        flags,
        f"""subject = {literal(key)}
        QUALIFY rank() OVER (ORDER BY last_run_id DESC) = 1""",
    )


def _flags(con: DuckDBPyConnection, flags: str, condition: str) -> list[dict[str, Any]]:
    rows = con.execute(f"SELECT {', '.join(ABOUT)} FROM {flags} WHERE {condition}").fetchall()
    return [dict(zip(ABOUT, row, strict=True)) for row in rows]


def _number(value: object) -> float | None:
    """None for pandas' kinds of nothing too, and for what no INTEGER column can hold."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return None
    if not -(2**31) <= value < 2**31 or math.isnan(value):  # type: ignore[operator]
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
