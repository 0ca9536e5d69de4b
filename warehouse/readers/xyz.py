"""Points as text, one a line, or on a sheet."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from warehouse.errors import CitytwinError, reading
from warehouse.messages import counted, listed
from warehouse.readers.point_lines import (
    FILLER,
    LONGEST_LINE,
    Layout,
    open_text,
    parse_lines,
    read_lines,
)
from warehouse.readers.scan import AXES, UNIT, Chunk, Scan, centre_of
from warehouse.readers.sheets import WORKBOOK_SUFFIXES
from warehouse.readers.xyz_layout import TOP_LINES, count_numbers, find_layout, split_cells

SUFFIXES = (".xyz", ".pts", ".txt", ".csv", ".tsv", ".asc", *WORKBOOK_SUFFIXES)
UNITS = {r"us.*(ft|feet|foot)|ft.*us": 1200 / 3937, "ft|feet|foot": 0.3048, r"m|met(re|er)s?": 1.0}
UNITS |= {"cm": 0.01, "mm": 0.001}


def open_xyz(path: Path) -> Scan:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _open_sheet(path)
    top = _top(path)
    layout, names = find_layout(path, top)
    sample = "".join(f"{line}\n" for line in top[layout.skip :]).encode()
    first = parse_lines(layout, sample, layout.skip + 1)
    above = [line.strip(FILLER) for line in top[: layout.skip] if line != layout.header]
    promised = sum(int(line) for line in above if line.isdecimal()) * layout.has_counts
    used = (f"{field}={names[i] if names else i + 1}" for field, i in layout.fields.items())
    notes = [f"{'Columns' if names else 'It has no header. Columns by position'}: {listed(used)}"]
    if titles := [line for line in above if line and not (promised and line.isdecimal())]:
        notes.append(f"Passed over {counted(len(titles), 'line')} at the top: {titles[0][:40]!r}.")
    return Scan(
        path,
        len(first.x) and max(len(first.x) * path.stat().st_size // len(sample), 1),
        partial(_chunks, layout, promised, notes),
        centre_of(first.x, first.y) if len(first.x) else (0, 0),
        xy_unit=_unit(names[layout.fields["x"]]) if names else None,
        z_unit=_unit(names[layout.fields["z"]]) if names else None,
        notes=notes,
    )


def _open_sheet(path: Path) -> Scan:
    from warehouse.readers.xyz_sheet import read_sheet_points

    chunk, names = read_sheet_points(path)
    return Scan(
        path,
        len(chunk.x),
        lambda: iter([chunk]),
        centre_of(chunk.x, chunk.y) if len(chunk.x) else (0, 0),
        xy_unit=_unit(names["x"]),
        z_unit=_unit(names["z"]),
        notes=[f"Columns: {listed(f'{field}={name}' for field, name in names.items())}"],
    )


def is_point_list(path: Path) -> bool:
    """Whether a text file starts its lines with x, y and z, and holds nothing but numbers."""
    try:
        top = _top(path)
        layout, _ = find_layout(path, top)
    except CitytwinError:
        return False
    cells = [c for line in top[layout.skip :][:1] for c in split_cells(line, layout.separator) if c]
    return max(layout.fields[axis] for axis in AXES) == 2 and 0 < count_numbers(cells) == len(cells)


def _chunks(layout: Layout, promised: int, notes: list[str]) -> Iterator[Chunk]:
    count = 0
    with reading(layout.path, "text", "Export it again."):
        for chunk in read_lines(layout, notes):
            count += len(chunk.x)
            yield chunk
    if count < promised:
        raise CitytwinError(
            f"{layout.path} is cut short: it holds {count:,} of its {promised:,} points. Get a "
            "whole copy, or correct the count at its top."
        )


def _top(path: Path) -> list[str]:
    with reading(path, "text", "Export it again."), open_text(path) as file:
        lines = [line for _ in range(TOP_LINES) if (line := file.readline(LONGEST_LINE))]
    if not "".join(lines).strip():
        raise CitytwinError(f"{path} holds no text. Export it again.")
    if any(len(line) == LONGEST_LINE or "\0" in line for line in lines):
        raise CitytwinError(f"{path} is not text with one point a line. Check its name's ending.")
    if lines[0].lower().split()[:1] == ["ncols"]:
        raise CitytwinError(
            f"{path} is a raster (Esri ASCII grid), not a list of points. Convert it with "
            "gdal_translate -of XYZ."
        )
    return [line.removesuffix("\n") for line in lines]


def _unit(name: str) -> float | None:
    text = "".join(match.groups("")).lower() if (match := UNIT.search(name)) else ""
    return next((metres for unit, metres in UNITS.items() if re.fullmatch(unit, text)), None)
