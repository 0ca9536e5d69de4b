"""Which layer of a map to read, and how to name its file to GDAL."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os.path import commonpath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pyogrio
from pyogrio.util import vsi_path

from warehouse.errors import CitytwinError
from warehouse.messages import listed
from warehouse.readers.rows import name_key


class Layer(NamedTuple):
    file: Path
    name: str
    kind: str


def list_layers(file: Path) -> list[Layer]:
    with gdal_name(file) as name:
        return [Layer(file, layer, kind) for layer, kind in pyogrio.list_layers(name) if kind]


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
    """pyogrio takes a path for a URL, and cuts it at ! or ;. Such a file is read through links."""
    file = file.absolute()
    if vsi_path(file) == str(file):
        yield file
        return
    with TemporaryDirectory(prefix="citytwin-") as folder:
        stem = re.sub(r"[!;?\t\r\n]", "_", file.stem)
        for part in file.parent.iterdir():
            if part.stem == file.stem:
                Path(folder, stem + part.suffix).symlink_to(part)
        yield Path(folder, stem + file.suffix)
