"""Points as text, one a line. The first lines tell how the rest are written."""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from warehouse.errors import CitytwinError, reading
from warehouse.messages import counted, listed
from warehouse.readers.point_lines import (
    COMMENT,
    FILLER,
    LONGEST_LINE,
    Layout,
    open_text,
    parse_lines,
    read_lines,
)
from warehouse.readers.scan import AXES, UNIT, Chunk, Scan, centre_of, find_fields

SUFFIXES = (".xyz", ".pts", ".txt", ".csv", ".tsv", ".asc")
TOP_LINES = 200
SEPARATORS = ";\t| ,"  # the comma last, as it may be a decimal one
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+([.,]\d+|\.)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
UNITS = {r"us.*(ft|feet|foot)|ft.*us": 1200 / 3937, "ft|feet|foot": 0.3048, r"m|met(re|er)s?": 1.0}
UNITS |= {"cm": 0.01, "mm": 0.001}
NAME_THEM = "Name the columns x, y and z in a line above the points."


def open_xyz(path: Path) -> Scan:
    top = _top(path)
    layout, names = _layout(path, top)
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


def is_point_list(path: Path) -> bool:
    """Whether a text file starts its lines with x, y and z, and holds nothing but numbers."""
    try:
        top = _top(path)
        layout, _ = _layout(path, top)
    except CitytwinError:
        return False
    cells = [c for line in top[layout.skip :][:1] for c in _cells(line, layout.separator) if c]
    return max(layout.fields[axis] for axis in AXES) == 2 and 0 < _numbers(cells) == len(cells)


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
    if any(len(line) == LONGEST_LINE or "\0" in line for line in lines):
        raise CitytwinError(f"{path} is not text with one point a line. Check its name's ending.")
    if lines and lines[0].lower().split()[:1] == ["ncols"]:
        raise CitytwinError(
            f"{path} is a raster (Esri ASCII grid), not a list of points. Convert it with "
            "gdal_translate -of XYZ."
        )
    return [line.removesuffix("\n") for line in lines]


def _layout(path: Path, top: Sequence[str]) -> tuple[Layout, list[str]]:
    """The layout, and the names of the columns if there is a header."""

    def evidence(mark: str) -> int:
        return sum(_numbers(_cells(line, mark)) >= 3 or bool(_header(line, mark)) for line in top)

    separator = max(SEPARATORS, key=evidence)
    rows = {
        number: cells
        for number, line in enumerate(top)
        if not _is_comment(line) and _numbers(cells := _cells(line, separator)) >= 3
    }
    start = min(rows, default=len(top))
    if headers := [i for i in range(start) if _header(top[i], separator)]:
        header, names = top[headers[-1]], _header(top[headers[-1]], separator)
        # Below a header, whatever has a number is a point, however damaged.
        below = range(headers[-1] + 1, start)
        start = next((i for i in below if _is_damaged(top[i], separator, 0)), start)
        fields = find_fields(names)
    elif rows:
        start = next((i for i in range(start) if _is_damaged(top[i], separator, 1)), start)
        header, names, fields = "", [], _unnamed_fields(path, top[:start], separator, rows)
    else:
        shown = next((line for line in top if line.strip(FILLER)), "")[:60]
        raise CitytwinError(
            f"{path} has no x, y and z in its first {TOP_LINES} lines, which begin {shown!r}. "
            "Points need three numbers a line, without thousands separators."
        )
    widths = [len(cells) for cells in rows.values()] or [len(names)]
    width = max(widths, key=widths.count)
    if names and width != len(names):
        _check_header(path, names, next(iter(rows.values())), separator)
        fields = {field: position for field, position in fields.items() if position < width}
    values = "".join(c for row in rows.values() for i, c in enumerate(row) if i in fields.values())
    decimal = "," if values.count(",") > values.count(".") else "."
    is_pts = path.suffix.lower() == ".pts"
    return Layout(path, start, separator, width, fields, decimal, header, is_pts), names


def _check_header(path: Path, names: Sequence[str], row: Sequence[str], separator: str) -> None:
    """With more or fewer names than values, is it still sure which belongs to which?"""
    fields = find_fields(names)
    last = max(fields[axis] for axis in AXES)
    if separator == " ":
        is_sure = max(fields.values()) == 2
    else:  # surplus values between commas may be decimals
        is_sure = not any(row[len(names) :]) or (last == 2 and separator != ",")
    if not is_sure or last >= len(row):
        raise CitytwinError(
            f"{path} has {len(row)} values a line under {len(names)} column names. Give each "
            "column a name of one word. With decimal commas, separate the values by semicolons."
        )


def _unnamed_fields(
    path: Path, above: Sequence[str], separator: str, rows: dict[int, list[str]]
) -> dict[str, int]:
    """The first three columns of numbers, unless there is a sign that they are something else."""
    first = next(iter(rows.values()))
    last = next((_cells(line, separator) for line in above[::-1] if line.strip(FILLER)), [])
    is_header = bool(find_fields(last)) if separator == " " else all(last[:3])
    if len(last) == len(first) and is_header and not _is_comment(last[0]):
        raise CitytwinError(f"{path} has the columns {listed(last, 12)}. {NAME_THEM}")
    columns = list(zip(*(row for row in rows.values() if len(row) == len(first)), strict=True))
    numeric = [i for i, cells in enumerate(columns) if 2 * _numbers(cells) >= len(cells)]
    if len(numeric) < 3:
        raise CitytwinError(f"{path} has fewer than three columns of numbers. {NAME_THEM}")
    x, y = columns[numeric[0]], columns[numeric[1]]
    counts_up = x[0].isdecimal() and x == tuple(str(int(x[0]) + i) for i in range(len(x)))
    if len(numeric) > 3 and counts_up and len(set(y)) > 2:  # in a grid, y would stay the same
        raise CitytwinError(f"{path} seems to number its points in the first column. {NAME_THEM}")
    return dict(zip(AXES, numeric, strict=False))


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return [cell.strip('"') for cell in line.split()]
    cells = next(csv.reader([line], delimiter=separator), [])
    return [cell.strip().strip('"') for cell in cells]


def _header(line: str, separator: str) -> list[str]:
    """The column names, if x, y and z are among them. They may stand in a comment."""
    line = re.sub(r"^\s*(#+|//)\s*(\w+:\s*)?", "", line)
    if separator == " ":
        line = re.sub(r"(?i)\s(?=[(\[])|(?<=return) (?=number)|(?<=number) (?=of)", "", line)
        line = re.sub(r"(?i)(?<=numberof) ", "", line)
    names = _cells(line, separator)
    return names if set(AXES) <= set(find_fields(names)) else []


def _is_comment(line: str) -> bool:
    return bool(re.match(COMMENT, line.strip(FILLER)))


def _numbers(cells: Sequence[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells)


def _is_damaged(line: str, separator: str, numbers_in_a_title: int) -> bool:
    bare = line.strip(FILLER)
    if bare.isdecimal() or _is_comment(line):  # a count of points, or a comment
        return False
    cells = [cell for cell in _cells(line, separator) if cell]
    words = sum(cell.isalpha() for cell in cells)
    return _numbers(cells) > numbers_in_a_title and (words <= 1 or not numbers_in_a_title)


def _unit(name: str) -> float | None:
    text = "".join(match.groups("")).lower() if (match := UNIT.search(name)) else ""
    return next((metres for unit, metres in UNITS.items() if re.fullmatch(unit, text)), None)
