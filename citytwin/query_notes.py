"""What whoever passes on an export should know about its rows."""

import re
from collections.abc import Iterable
from pathlib import Path

from duckdb import DuckDBPyConnection

from citytwin.freshness import Freshness
from citytwin.steps import WRITER
from warehouse.links import links
from warehouse.messages import counted

READ_BY_MACRO = {
    "dry_floors": "building_floors",
    "dry_floors_at_depth": "building_floors",
    "object_groups_at": "object_hierarchy",
}


def export_notes(
    con: DuckDBPyConnection, query: str, added: Iterable[str], path: Path
) -> list[str]:
    """`added` has the tables that the format reads besides those of the query."""
    names = {READ_BY_MACRO.get(word, word) for word in re.findall(r"\w+", query.lower())}
    fresh = Freshness(con)
    if not fresh.has_newer_files(WRITER["corrections"]):
        names.discard("corrections")  # a review shows there at once
    remedy = f"older than the latest files or reviews. To renew it, run: citytwin build {path}"
    notes = [f"{table} is {remedy}" for table in fresh.stale_among({*names, *added})]
    if "points" in names and (linked := links(con)):
        notes.append(f"points has no rows for {counted(len(linked), 'linked scan')}.")
    return notes
