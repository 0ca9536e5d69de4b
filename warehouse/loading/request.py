"""Check that a load's kind, files and options fit together."""

from collections.abc import Iterable
from pathlib import Path

from warehouse.errors import CitytwinError
from warehouse.loading.files import find_files
from warehouse.loading.kinds import KINDS, LAS
from warehouse.loading.options import LoadOptions
from warehouse.loading.roles import ROLES
from warehouse.messages import listed


def files_to_load(
    kind: str, patterns: Iterable[str | Path], options: LoadOptions
) -> tuple[list[Path], list[str]]:
    """The files, and notes on them. It checks all it can before the warehouse is opened."""
    check_kind(kind)
    roles = ROLES.get(kind, ())
    if unknown := [role for role in options.mapping if role not in roles]:
        remedy = f"Choose from: {listed(roles)}." if roles else "Leave --map out."
        raise CitytwinError(f"--map names {listed(unknown)}, which is no role of {kind}. {remedy}")
    paths, others = find_files(patterns, KINDS[kind])
    if kind != "cad" and (options.scale or options.up or options.attributes):
        raise CitytwinError(f"--scale, --up and --attributes are for cad, not for {kind}.")
    if options.link:
        _check_linkable(kind, paths)
    if kind == "ifc":
        _check_stems(paths)
    elif options.building:
        raise CitytwinError(f"--building is for ifc, not for {kind}.")
    if table := options.attributes:
        if not table.is_file():
            raise CitytwinError(f"--attributes {table} is no file. Check its name and folder.")
        paths, others = ([p for p in each if not p.samefile(table)] for each in (paths, others))
        if not paths:
            raise CitytwinError(f"Name the meshes too that {table} describes.")
    note = f"Passed over {listed((path.name for path in others), 5)}. To load one, name it."
    return paths, [note] if others else []


def check_kind(kind: str) -> None:
    if kind not in KINDS:
        raise CitytwinError(f"'{kind}' is not a kind of data. Choose from: {listed(KINDS)}.")


def _check_linkable(kind: str, paths: list[Path]) -> None:
    if kind != "points":
        raise CitytwinError(f"--link is for points, not for {kind}.")
    if others := [path for path in paths if path.suffix.lower() not in LAS]:
        raise CitytwinError(
            f"Only LAS, LAZ and COPC files can be linked. Load {listed(others, 3)} without --link."
        )


def _check_stems(paths: list[Path]) -> None:
    first: dict[str, Path] = {}
    for path in paths:
        if first.setdefault(path.stem, path) != path:
            raise CitytwinError(
                f"{first[path.stem]} and {path} would both be the model '{path.stem}'. "
                "Rename one, or leave it out."
            )
