"""Load files of one kind. The caller's transaction makes it all or nothing."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path

from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.loading.conflicts import check_overlaps, check_shared_ids, check_storeys
from warehouse.loading.kinds import KINDS
from warehouse.loading.merge import merge_sources
from warehouse.loading.options import LoadOptions, Source
from warehouse.messages import Progress, counted, listed
from warehouse.schema import insert_row, utc_now
from warehouse.sql import scalar

LINKED = "The points stay in their files, and not in the table points. Keep the files in place."


@dataclass(frozen=True, repr=False)
class LoadReport:
    """What a load did. It prints as the command line prints it."""

    kind: str
    sources: list[Source]
    notes: list[str]

    @property
    def loaded(self) -> int:
        return sum(source.row_count for source in self.sources)

    @property
    def rejected(self) -> int:
        return sum(source.rejected_count for source in self.sources)

    def __repr__(self) -> str:
        noun = KINDS[self.kind].noun
        lines = []
        for source in self.sources:
            is_table = self.kind == "cad" and source.mapping
            content = "attributes" if is_table else counted(source.row_count, noun)
            lines.append(f"{source.path.name}: {content}")
            if source.mapping:
                lines.append("  Columns: " + listed(f"{r}={c}" for r, c in source.mapping.items()))
            lines += [f"  {note}" for note in source.notes]
        files = counted(len(self.sources), "file")
        total = f"Loaded {counted(self.loaded, noun)} from {files}; {self.rejected:,} rejected."
        return "\n".join([*lines, total, *self.notes])


def load(
    con: DuckDBPyConnection,
    kind: str,
    paths: list[Path],
    options: LoadOptions,
    replace: bool,
    progress: Progress,
) -> LoadReport:
    module, function = KINDS[kind].loader.split(":")
    loader = getattr(import_module(f"{__package__}.{module}"), function)
    first_id = scalar(con, "SELECT coalesce(max(source_id), 0) + 1 FROM sources")
    notes = _supersede(con, kind) if replace and kind != "points" else []
    sources = [
        Source(first_id + done, kind, path, options.height_unit) for done, path in enumerate(paths)
    ]
    if kind in ("points", "cad", "ifc"):  # read together: as a stream, with a table, in parallel
        loader(con, sources, options, progress)
    else:
        for done, source in enumerate(sources):
            progress(f"Loading {source.path.name}", done / len(sources))
            loader(con, source, options)
    if replace and kind == "points":  # only now, so that a file linked again keeps its survey
        notes += _supersede(con, kind)
    for source in sources:
        _record(con, source, options.layer)
    if kind != "points" and not any(source.row_count for source in sources):
        notes = [note for source in sources for note in source.notes]
        raise CitytwinError(
            " ".join([f"{listed(paths, 3)}: no rows. Check the export.", *notes[:3]])
        )
    if kind == "points":
        from warehouse.loading.scan_index import drop_superseded

        drop_superseded(con)
        notes += check_overlaps(con, first_id)
        notes += [LINKED] * options.link
    if kind == "buildings":
        for source in sources:
            check_shared_ids(con, source)
    if kind in ("buildings", "records", "units", "census"):
        progress("Merging by id", 1)
        notes += merge_sources(con, kind)
        check_storeys(con)
    if kind in ("ifc", "functions"):
        from warehouse.loading.function_matches import report_unmatched

        notes += report_unmatched(con)
    return LoadReport(kind, sources, notes)


def _supersede(con: DuckDBPyConnection, kind: str) -> list[str]:
    gone = _forget(con, kind, "true", [])
    return [f"Superseded {listed(Path(path).name for path in gone)}."] if gone else []


def _record(con: DuckDBPyConnection, source: Source, named_layer: str | None) -> None:
    """Enter a loaded file in `sources`, in place of its earlier self."""
    path = str(source.path.resolve())
    # Without --layer the file has just one that fits, though it may have been renamed.
    same = "(path = ? AND (? OR layer IS NOT DISTINCT FROM ?)) OR checksum = ?"
    identity = [path, named_layer is None, source.layer, source.checksum]
    likeness = "content"
    if source.kind == "ifc":  # copies under other names are other buildings of one design
        same = "source_id IN (SELECT source_id FROM ifc_models WHERE model = ?)"
        identity, likeness = [source.path.stem], "name"
    for earlier in _forget(con, source.kind, same, identity):
        what = (
            "its earlier rows" if earlier == path else f"{earlier}, which has the same {likeness}"
        )
        source.notes.append(f"Replaced {what}.")
    stored = {"path": path, "loaded_at": utc_now()}
    insert_row(con, "sources", asdict(source) | stored)


def _forget(
    con: DuckDBPyConnection, kind: str, which: str, parameters: Sequence[object]
) -> list[str]:
    gone = con.execute(
        f"SELECT source_id, path FROM sources WHERE kind = ? AND ({which})", [kind, *parameters]
    ).fetchall()
    if ids := ", ".join(str(source_id) for source_id, _ in gone):
        for table in (*KINDS[kind].tables, "sources"):
            con.execute(f"DELETE FROM {table} WHERE source_id IN ({ids})")
    return [path for _, path in gone]
