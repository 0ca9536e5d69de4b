"""How a list of points is written, told from its first lines."""

import csv
import re
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path
from statistics import mode

from warehouse.errors import CitytwinError
from warehouse.messages import listed
from warehouse.readers.point_lines import COMMENT, FILLER, Layout
from warehouse.readers.scan import AXES, find_fields

TOP_LINES = 200
SEPARATORS = ";\t| ,"  # the comma last, as it may be a decimal one
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+([.,]\d+|\.)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
NAME_THEM = "Name the columns x, y and z in a line above the points."


def find_layout(path: Path, top: Sequence[str]) -> tuple[Layout, list[str]]:
    """The layout, and the names of the columns if there is a header."""

    def evidence(mark: str) -> int:
        return sum(
            count_numbers(split_cells(line, mark)) >= 3 or bool(_header(line, mark)) for line in top
        )

    separator = max(SEPARATORS, key=evidence)
    rows = _rows(top, separator)
    start = min(rows, default=len(top))
    if headers := [i for i in range(start) if _header(top[i], separator)]:
        header, names = top[headers[-1]], _header(top[headers[-1]], separator)
        # Below a header, whatever has a number is a point, however damaged.
        below = range(headers[-1] + 1, start)
        start = next((i for i in below if _is_damaged(top[i], separator, 0)), start)
        fields = find_fields(names)
        names = _with_units(names, top[below.start : start], separator)
    elif rows:
        start = next((i for i in range(start) if _is_damaged(top[i], separator, 1)), start)
        header, names, fields = "", [], _unnamed_fields(path, top[:start], separator, rows)
    else:
        shown = next((line for line in top if line.strip(FILLER)), "")[:60]
        raise CitytwinError(
            f"{path} has no x, y and z in its first {TOP_LINES} lines, which begin {shown!r}. "
            "Points need three numbers a line, without thousands separators."
        )
    width = len(_usual(rows) if rows else names)
    if names and width != len(names):
        _check_header(path, names, _usual(rows), separator)
        fields = {field: position for field, position in fields.items() if position < width}
    values = "".join(c for row in rows.values() for i, c in enumerate(row) if i in fields.values())
    decimal = "," if values.count(",") > values.count(".") else "."
    is_pts = path.suffix.lower() == ".pts"
    return Layout(path, start, separator, width, fields, decimal, header, is_pts), names


def _with_units(names: list[str], between: Sequence[str], separator: str) -> list[str]:
    """A header's second line may give the units: `z` over `ft` is `z (ft)`."""
    units = [cell.strip("()[]") for line in between[:1] for cell in split_cells(line, separator)]
    if len(units) != len(names):
        return names
    return [f"{name} ({unit})" if unit else name for name, unit in zip(names, units, strict=True)]


def _rows(top: Sequence[str], separator: str) -> dict[int, list[str]]:
    """The cells of the lines that hold three numbers, less a title such as `Flown on 1 3 2021`."""
    rows = {
        number: cells
        for number, line in enumerate(top)
        if not _is_comment(line) and count_numbers(cells := split_cells(line, separator)) >= 3
    }
    width = len(_usual(rows)) if rows else 0
    return dict(dropwhile(lambda row: len(row[1]) != width and row[1][0].isalpha(), rows.items()))


def _usual(rows: dict[int, list[str]]) -> list[str]:
    """The first row of the commonest width."""
    width = mode(map(len, rows.values()))
    return next(row for row in rows.values() if len(row) == width)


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
    first = _usual(rows)
    last = next((split_cells(line, separator) for line in above[::-1] if line.strip(FILLER)), [])
    is_header = bool(find_fields(last)) if separator == " " else all(last[:3])
    if len(last) == len(first) and is_header and not _is_comment(last[0]):
        raise CitytwinError(f"{path} has the columns {listed(last, 12)}. {NAME_THEM}")
    columns = list(zip(*(row for row in rows.values() if len(row) == len(first)), strict=True))
    numeric = [i for i, cells in enumerate(columns) if 2 * count_numbers(cells) >= len(cells)]
    if len(numeric) < 3:
        raise CitytwinError(f"{path} has fewer than three columns of numbers. {NAME_THEM}")
    x, y = columns[numeric[0]], columns[numeric[1]]
    counts_up = x[0].isdecimal() and x == tuple(str(int(x[0]) + i) for i in range(len(x)))
    if len(numeric) > 3 and counts_up and len(set(y)) > 2:  # in a grid, y would stay the same
        raise CitytwinError(f"{path} seems to number its points in the first column. {NAME_THEM}")
    return dict(zip(AXES, numeric, strict=False))


def split_cells(line: str, separator: str) -> list[str]:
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
    names = split_cells(line, separator)
    return names if set(AXES) <= set(find_fields(names)) else []


def _is_comment(line: str) -> bool:
    return bool(re.match(COMMENT, line.strip(FILLER)))


def count_numbers(cells: Sequence[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells)


def _is_damaged(line: str, separator: str, numbers_in_a_title: int) -> bool:
    bare = line.strip(FILLER)
    if bare.isdecimal() or _is_comment(line):  # a count of points, or a comment
        return False
    cells = [cell for cell in split_cells(line, separator) if cell]
    words = sum(cell.isalpha() for cell in cells)
    return count_numbers(cells) > numbers_in_a_title and (words <= 1 or not numbers_in_a_title)
