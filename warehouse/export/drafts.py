"""Write a file whole or not at all, and never over the user's inputs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from duckdb import DuckDBPyConnection, IOException

from warehouse.errors import CitytwinError
from warehouse.inbox import inbox_of
from warehouse.messages import listed

DRAFTS = ".citytwin-"


@contextmanager
def replacing(con: DuckDBPyConnection, out: Path, warehouse: Path) -> Iterator[Path]:
    """A path to write to, which becomes `out` if all goes well."""
    if out.exists():
        _check_replaceable(con, out, warehouse)
    try:
        with TemporaryDirectory(dir=out.parent, prefix=DRAFTS) as folder:
            draft = Path(folder, out.name)
            yield draft
            draft.replace(out)
    except (OSError, IOException) as error:
        if isinstance(error, IOException) and DRAFTS not in str(error):
            raise  # about a file that the query reads
        cause = getattr(error, "strerror", None) or str(error).rpartition(": ")[2]
        raise CitytwinError(
            f"{out} cannot be written ({cause}). Check that its folder exists "
            "and has room, and that no other program has it open."
        ) from error


def _check_replaceable(con: DuckDBPyConnection, out: Path, warehouse: Path) -> None:
    sources = [Path(path) for (path,) in con.execute("SELECT path FROM sources").fetchall()]
    # A source that is gone from its place may have moved here, with the whole project.
    if any(
        out.samefile(path) if path.exists() else out.name == path.name
        for path in (warehouse, inbox_of(warehouse), *sources)
    ):
        raise CitytwinError(f"{out} is one of this twin's own inputs. Export to another name.")
    if out.suffix.lower() == ".gpkg":
        from warehouse.export.maps import other_layers

        if layers := other_layers(out):
            raise CitytwinError(
                f"{out} holds layers that would be lost: {listed(layers)}. Export to another name."
            )
