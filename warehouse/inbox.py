"""Decisions on their way into the warehouse: a SQLite file beside it, which no build locks."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from warehouse.errors import CitytwinError

WAIT_SECONDS = 30  # for other reviewers, who each need a few milliseconds
SUFFIX = ".reviews.sqlite"
Decision = dict[str, Any]


def inbox_of(warehouse: Path) -> Path:
    return Path(f"{warehouse.resolve()}{SUFFIX}")


def left_behind(warehouse: Path) -> list[Path]:
    """The inboxes beside it that hold decisions, and whose warehouse was renamed or removed."""
    files = warehouse.resolve().parent.glob(f"*{SUFFIX}")
    owners = (Path(str(file).removesuffix(SUFFIX)) for file in sorted(files))
    found = []
    for owner in owners:
        with suppress(CitytwinError):  # someone else's, perhaps
            if not owner.exists() and waiting(owner):
                found.append(inbox_of(owner))
    return found


def post(warehouse: Path, decision: Decision) -> None:
    """Return once the decision is on the disk."""
    with _opened(warehouse) as con:
        con.execute("BEGIN IMMEDIATE")
        con.execute("""CREATE TABLE IF NOT EXISTS decisions
            (position INTEGER PRIMARY KEY, review_id TEXT UNIQUE, content TEXT)""")
        con.execute(
            "INSERT INTO decisions (review_id, content) VALUES (?, ?)",
            (decision["review_id"], json.dumps(decision)),
        )


def waiting(warehouse: Path) -> list[Decision]:
    """Oldest first."""
    if not inbox_of(warehouse).exists():
        return []
    with _opened(warehouse) as con:
        if not con.execute("SELECT 1 FROM sqlite_master").fetchall():  # the first is on its way
            return []
        rows = con.execute("SELECT content FROM decisions ORDER BY position").fetchall()
    return [json.loads(content) for (content,) in rows]


def remove(warehouse: Path, review_ids: Iterable[str]) -> None:
    """The file stays: a reviewer may be about to write in it."""
    with _opened(warehouse) as con:
        con.executemany("DELETE FROM decisions WHERE review_id = ?", zip(review_ids))


@contextmanager
def _opened(warehouse: Path) -> Iterator[sqlite3.Connection]:
    path = inbox_of(warehouse)
    try:
        with closing(sqlite3.connect(path, WAIT_SECONDS)) as con, con:
            con.execute("PRAGMA synchronous = EXTRA")
            yield con
    except sqlite3.Error as error:
        raise CitytwinError(
            f"{path}, where decisions wait, cannot be used ({error}). Check that it and its "
            "folder can be written and that the disk has room. If it is damaged, move it away."
        ) from error
