"""Take files out of a warehouse, with what followed from them alone."""

from collections.abc import Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection

from citytwin.freshness import Freshness
from citytwin.reviews import renew_review_tables
from citytwin.steps import WRITER
from warehouse.errors import CitytwinError
from warehouse.loading.sources import forget, settle
from warehouse.messages import listed


def unload(con: DuckDBPyConnection, kind: str, files: Sequence[str | Path]) -> list[str]:
    rows = con.execute("SELECT path, source_id FROM sources WHERE kind = ?", [kind]).fetchall()
    loaded = sorted({Path(path) for path, _ in rows})
    chosen = {str(path) for file in files for path in _named(Path(file), loaded, kind)}
    gone = forget(con, kind, "list_contains(?, path)", [sorted(chosen)])
    notes = settle(con, kind)
    fresh, flags = Freshness(con), WRITER["record_flags"]
    if flags in fresh.outdate(kind):
        _forget_flags(con, since=min(source_id for path, source_id in rows if path in chosen))
        if not fresh.missing(flags):
            renew_review_tables(con)
    return [f"Unloaded {listed(dict.fromkeys(gone), 10)}.", *notes]


def _named(file: Path, loaded: list[Path], kind: str) -> list[Path]:
    """By its path, a folder or glob that holds it, or its bare name. It need not exist any more."""
    whole = file.expanduser().resolve()
    inside = [path for path in loaded if path.is_relative_to(whole)]
    if found := inside or [path for path in loaded if path.match(str(whole))]:
        return found
    found = [path for path in loaded if path.name == str(file)]
    if len(found) != 1:
        problem = "stands for several files" if found else f"is not loaded as {kind}"
        choice = listed(found or loaded, 10)
        remedy = f"Name one of: {choice}." if choice else "See citytwin status."
        raise CitytwinError(f"{file} {problem}, so nothing was unloaded. {remedy}")
    return found


def _forget_flags(con: DuckDBPyConnection, since: int) -> None:
    """Else the next build would call those that the files caused resolved by the register."""
    con.execute(f"""
        DELETE FROM known_flags
        WHERE (subject, topic) NOT IN (SELECT (subject, topic) FROM reviews)
            AND first_source_id >= {since} AND is_raised
    """)
