"""From files, folders and globs to the files to read."""

import glob
from collections.abc import Iterable
from pathlib import Path

from warehouse.errors import CitytwinError
from warehouse.loading.kinds import KINDS, LAS, Kind
from warehouse.messages import listed

SHAPEFILE_PARTS = (
    ".dbf",
    ".shx",
    ".prj",
    ".cpg",
    ".qix",
    ".qpj",
    ".qmd",
    ".sbn",
    ".sbx",
    ".shp.xml",
)


def find_files(patterns: Iterable[str | Path], kind: Kind) -> tuple[list[Path], list[Path]]:
    """Each file once, in the order given, and the files in folders that are of no such type."""
    found: dict[Path, Path] = {}
    others = []
    for pattern in patterns:
        for match in _matches(Path(pattern).expanduser()):
            files, rest = _files_in(match, kind)
            others += rest
            for path in files:
                found.setdefault(path.resolve(), path)
    shapefiles = [path for path in found if path.suffix.lower() == ".shp"]
    parts = {str(path.with_suffix(part)).lower() for path in shapefiles for part in SHAPEFILE_PARTS}
    found = {key: path for key, path in found.items() if str(key).lower() not in parts}  # of town.*
    if not found:
        raise CitytwinError("No file was named. Give files, folders or globs.")
    if empty := [path for path in found.values() if path.is_file() and not path.stat().st_size]:
        raise CitytwinError(
            f"{listed(empty)} {'is' if len(empty) == 1 else 'are'} empty (0 bytes), as after a "
            "failed download. Get a whole copy, or leave it out."
        )
    return list(found.values()), [path for path in others if path.resolve() not in found]


def _matches(pattern: Path) -> list[Path]:
    if pattern.exists():
        return [pattern]
    # A folder that exists is meant as it is spelt, even with brackets in its name.
    folder = next((parent for parent in pattern.parents if parent.is_dir()), Path(pattern.anchor))
    rest = str(pattern.relative_to(folder))
    if matches := sorted(glob.glob(rest, root_dir=folder, recursive=True)):  # noqa: PTH207
        return [folder / match for match in matches]
    raise CitytwinError(f"{pattern} does not exist. Check its name and folder.")


def _files_in(path: Path, kind: Kind) -> tuple[list[Path], list[Path]]:
    if not path.is_dir() or path.suffix.lower() in kind.suffixes:  # a .gdb folder is one data set
        return [path], []
    every = sorted(file for file in path.rglob("*") if not _is_hidden(file.relative_to(path)))
    files = [file for file in every if kind.takes(file)]
    if kind is KINDS["points"] and not any(file.suffix.lower() in LAS for file in files):
        files = sorted({*files, *_point_lists(every)})
    if not files:
        raise CitytwinError(
            f"{path} holds no {listed(kind.suffixes)} file. Name the files themselves."
        )
    taken = {file.with_suffix("") for file in files}  # with these go their .dbf, .prj and so on
    rest = (file for file in every if file.is_file() and file.parent.suffix.lower() != ".gdb")
    return files, [file for file in rest if file.with_suffix("") not in taken]


def _is_hidden(path: Path) -> bool:
    """Office, macOS and Jupyter leave ~$name, ._name and .ipynb_checkpoints/ beside real files."""
    return any(part.startswith(("~$", ".")) for part in path.parts)


def _point_lists(files: Iterable[Path]) -> list[Path]:
    """A .txt or .csv can be anything. Beside LAS tiles it is more likely control points."""
    from warehouse.readers.xyz import SUFFIXES, is_point_list

    return [file for file in files if file.suffix.lower() in SUFFIXES and is_point_list(file)]
