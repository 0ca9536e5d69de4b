"""Enter files in `sources`, and take them out again with all their rows."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from duckdb import DuckDBPyConnection

from warehouse.loading.kinds import KINDS
from warehouse.loading.merge import merge_sources
from warehouse.loading.options import Source
from warehouse.messages import listed
from warehouse.schema import insert_row, utc_now
from warehouse.sql import scalar

MERGED = ("buildings", "records", "units", "census")


def next_source_id(con: DuckDBPyConnection) -> int:
    """Never one that a build has seen, which would take the new file for the unloaded one."""
    taken = "SELECT source_id FROM sources UNION ALL SELECT last_source_id FROM runs"
    return int(scalar(con, f"SELECT coalesce(max(source_id), 0) + 1 FROM ({taken})"))


def supersede(con: DuckDBPyConnection, kind: str) -> list[str]:
    gone = forget(con, kind, "true", [])
    return [f"Superseded {listed(Path(path).name for path in gone)}."] if gone else []


def record(con: DuckDBPyConnection, source: Source, named_layer: str | None) -> None:
    """Enter a loaded file in `sources`, in place of its earlier self."""
    path = str(source.path.resolve())
    # Without --layer the file has just one that fits, though it may have been renamed.
    same = "(path = ? AND (? OR layer IS NOT DISTINCT FROM ?)) OR checksum = ?"
    identity = [path, named_layer is None, source.layer, source.checksum]
    likeness = "content"
    if source.kind == "ifc":  # copies under other names are other buildings of one design
        same = "source_id IN (SELECT source_id FROM ifc_models WHERE model = ?)"
        identity, likeness = [source.path.stem], "name"
    for earlier in forget(con, source.kind, same, identity):
        what = (
            "its earlier rows" if earlier == path else f"{earlier}, which has the same {likeness}"
        )
        source.notes.append(f"Replaced {what}.")
    stored = {"path": path, "loaded_at": utc_now()}
    insert_row(con, "sources", asdict(source) | stored)


def forget(
    con: DuckDBPyConnection, kind: str, which: str, parameters: Sequence[object]
) -> list[str]:
    gone = con.execute(
        f"SELECT source_id, path FROM sources WHERE kind = ? AND ({which})", [kind, *parameters]
    ).fetchall()
    if ids := ", ".join(str(source_id) for source_id, _ in gone):
        for table in (*KINDS[kind].tables, "sources"):
            con.execute(f"DELETE FROM {table} WHERE source_id IN ({ids})")
    return [path for _, path in gone]


def settle(con: DuckDBPyConnection, kind: str) -> list[str]:
    """Bring what follows from a kind's files in step with them. Returns notes for the user."""
    if kind in MERGED:
        return merge_sources(con, kind)
    if kind in ("ifc", "functions"):
        from warehouse.loading.function_matches import report_unmatched

        return report_unmatched(con)
    if kind == "points":
        from warehouse.loading.scan_index import drop_superseded

        drop_superseded(con)
    return []
