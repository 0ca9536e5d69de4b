"""What whoever reads or passes on a query's rows should know about them."""

import re
from collections.abc import Iterable
from pathlib import Path

from duckdb import DuckDBPyConnection

from citytwin.freshness import Freshness
from citytwin.steps import WRITER
from transforms.buildings.review_tables import REVIEW_TABLES
from warehouse.links import links
from warehouse.messages import counted

READ_BY_MACRO = {
    "dry_floors": "building_floors",
    "dry_floors_at_depth": "building_floors",
    "object_groups_at": "object_hierarchy",
}


def query_notes(
    con: DuckDBPyConnection, query: str, path: Path, added: Iterable[str] = ()
) -> list[str]:
    """`added` has the tables that an export's format reads besides those of the query."""
    words = re.findall(r"\w+", query.lower())
    names, notes = {*added, *(READ_BY_MACRO.get(word, word) for word in words)}, []
    if names & WRITER.keys():
        fresh = Freshness(con)
        # A review shows in these at once.
        names -= {table for table in REVIEW_TABLES if not fresh.has_other_files(WRITER[table])}
        remedy = f"older than the latest files or reviews. To renew it, run: citytwin build {path}"
        notes = [f"{table} is {remedy}" for table in fresh.stale_among(names)]
    if "points" in names and (linked := links(con)):
        notes.append(f"points has no rows for {counted(len(linked), 'linked scan')}.")
    return notes
