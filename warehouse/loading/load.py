"""Load files of one kind. The caller's transaction makes it all or nothing."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.loading.conflicts import (
    check_editions,
    check_overlaps,
    check_shared_ids,
    check_storeys,
)
from warehouse.loading.kinds import KINDS
from warehouse.loading.options import LoadOptions, Source
from warehouse.loading.sources import MERGED, next_source_id, record, settle, supersede
from warehouse.messages import Progress, counted, listed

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
    first_id = next_source_id(con)
    notes = supersede(con, kind) if replace and kind != "points" else []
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
        notes += supersede(con, kind)
    for source in sources:
        record(con, source, options.layer)
    if kind != "points" and not any(source.row_count for source in sources):
        notes = [note for source in sources for note in source.notes]
        raise CitytwinError(
            " ".join([f"{listed(paths, 3)}: no rows. Check the export.", *notes[:3]])
        )
    for source in sources:
        if kind == "buildings":
            check_shared_ids(con, source)
        elif kind == "records":
            check_editions(con, source, first_id)
    progress("Merging by id", 1)
    notes += settle(con, kind)
    if kind == "points":
        notes += check_overlaps(con, first_id) + [LINKED] * options.link
    elif kind in MERGED:
        check_storeys(con)
    return LoadReport(kind, sources, notes)
