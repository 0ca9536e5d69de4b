"""Which layer of a map to read, and how to hand its file to GDAL."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os.path import commonpath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pyogrio.util import vsi_path

from warehouse.errors import CitytwinError
from warehouse.messages import listed
from warehouse.readers.rows import name_key

SQLITE_WITH_LOG = re.compile(rb"SQLite format 3\0..\x02", re.DOTALL)  # as QGIS leaves a GeoPackage


class Layer(NamedTuple):
    file: Path
    name: str
    kind: str


def choose_layer(path: Path, found: Sequence[Layer], wanted: str | None) -> tuple[str, Layer]:
    """The layer, and its name for the user. In a zip, several files can have layers of one name."""
    if not found:
        raise CitytwinError(
            f"{path} holds no shapes that can be read. Load a table without shapes as records."
        )
    layers = {layer.name: layer for layer in found}
    if len(layers) < len(found):
        top = commonpath([layer.file for layer in found])
        layers = {f"{each.file.relative_to(top).as_posix()}:{each.name}": each for each in found}
    if wanted:
        fitting = [name for name in layers if name_key(name) == name_key(wanted)]
    else:
        fitting = [
            name for name, layer in layers.items() if not re.search("Point|Line", layer.kind)
        ]
        fitting = [name for name in fitting if name == "buurten"] or fitting  # the finest of CBS's
    if len(fitting) != 1:
        problem = f"no layer {wanted}" if wanted else f"{len(fitting)} layers of polygons"
        raise CitytwinError(
            f"{path} has {problem}. Name one with --layer. "
            f"Its layers: {listed(f'{name} ({layer.kind})' for name, layer in layers.items())}."
        )
    return fitting[0], layers[fitting[0]]


@contextmanager
def gdal_name(file: Path) -> Iterator[Path]:
    """The file, or for a while its stand-in, among those of its .dbf, .xsd and the like."""
    file = file.absolute()
    needs_copy = _gets_side_files(file)
    # pyogrio takes a path for a URL, and cuts it at ! or ;.
    if not needs_copy and vsi_path(file) == str(file):
        yield file
        return
    with TemporaryDirectory(prefix="citytwin-") as folder:
        stem = re.sub(r"[!;?\t\r\n]", "_", file.stem)
        companions = (".xsd", ".gfs", f"{file.suffix.lower()}-wal")
        for part in (part for part in file.parent.iterdir() if part.stem == file.stem):
            stand_in = Path(folder, stem + part.suffix)
            if not needs_copy:
                stand_in.symlink_to(part)
            elif part == file or part.suffix.lower() in companions:
                shutil.copy2(part, stand_in)  # with its date: GDAL ignores a .gfs that is older
        yield Path(folder, stem + file.suffix)


def _gets_side_files(file: Path) -> bool:
    """GDAL writes a .gfs beside GML, and SQLite a -wal and a -shm, even only to read."""
    if not file.is_file():
        return False
    with file.open("rb") as start:
        has_log = SQLITE_WITH_LOG.match(start.read(19))
    return file.suffix.lower() in (".gml", ".xml") or bool(has_log)
