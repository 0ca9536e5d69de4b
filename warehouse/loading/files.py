"""From files, folders and globs to the files to read."""

import glob
from collections.abc import Iterable
from pathlib import Path

from warehouse.errors import CitytwinError
from warehouse.messages import listed


def find_files(patterns: Iterable[str | Path], suffixes: tuple[str, ...]) -> list[Path]:
    """Each file once, in the order given. A folder gives its files of these types, at any depth."""
    found: dict[Path, Path] = {}
    for pattern in patterns:
        for match in _matches(Path(pattern).expanduser()):
            for path in _files_in(match, suffixes):
                found.setdefault(path.resolve(), path)
    if not found:
        raise CitytwinError("No file was named. Give files, folders or globs.")
    if empty := [path for path in found.values() if path.is_file() and not path.stat().st_size]:
        raise CitytwinError(
            f"{listed(empty)} {'is' if len(empty) == 1 else 'are'} empty (0 bytes), as after a "
            "failed download. Get a whole copy, or leave it out."
        )
    return list(found.values())


def _matches(pattern: Path) -> list[Path]:
    if pattern.exists():
        return [pattern]
    if matches := sorted(glob.glob(str(pattern), recursive=True)):  # noqa: PTH207
        return [Path(match) for match in matches]
    raise CitytwinError(f"{pattern} does not exist. Check its name and folder.")


def _files_in(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    if not path.is_dir() or path.suffix.lower() in suffixes:  # a .gdb folder is one data set
        return [path]
    files = sorted(
        file
        for file in path.rglob("*")
        # Office and macOS leave ~$name and ._name beside the real file.
        if file.suffix.lower() in suffixes and not file.name.startswith(("~$", "."))
    )
    if not files:
        raise CitytwinError(f"{path} holds no {listed(suffixes)} file. Name the files themselves.")
    return files
