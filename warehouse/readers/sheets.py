"""CSV files and workbooks, as people save them. The header is the row that names the id column."""

import csv
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from warehouse.errors import CitytwinError, reading
from warehouse.formulas import unmarked
from warehouse.messages import listed
from warehouse.readers.csv_text import Line, decode, split_lines
from warehouse.readers.headers import HEADER_WITHIN, find_header
from warehouse.readers.rows import Rows, check_width, name_key, named_table
from warehouse.readers.workbook import as_lines, fractions_in, read_sheets

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
SEPARATORS = ",;\t|"
ALWAYS_SAFE_CELLS = 10_000_000  # to fill out short rows, however empty
MOST_CELLS_A_VALUE = 20  # in a larger table


class Advice(NamedTuple):
    """What to tell the user, in the options of the command that is reading."""

    no_header: str
    which_sheet: str
    key: str = "the id column"


def read_csv(path: Path, id_names: Container[str], advice: Advice) -> Rows:
    with reading(path, "CSV", "Save it again as CSV in UTF-8."):
        text, encoding = decode(path)
        tops = {mark: _top(text, mark) for mark in SEPARATORS}
        headers = {mark: row for mark, top in tops.items() if (row := find_header(top, id_names))}
        if not headers:
            raise _no_header(path, tops.values(), advice)
        separator = max(headers, key=lambda mark: len(headers[mark][1]))
        widths = Counter(len(cells) for _, cells in tops[separator] if any(cells))
        rows = _rows(
            path, split_lines(text, separator), headers[separator], widths.most_common(1)[0][0]
        )
    if encoding:
        rows.notes.append(f"Read as {encoding}. If its letters look wrong, save it as UTF-8.")
    return rows


def read_workbook(path: Path, id_names: Container[str], sheet: str | None, advice: Advice) -> Rows:
    with reading(path, "a workbook", "Save it again as .xlsx, without a password."):
        book = read_sheets(path)
    sheets = {n: as_lines(book[n]) for n in book if not sheet or name_key(n) == name_key(sheet)}
    headers = {n: row for n, lines in sheets.items() if (row := find_header(lines, id_names))}
    if sheets and not headers:
        raise _no_header(path, sheets.values(), advice)
    if len(headers) != 1:
        found = f"no sheet {sheet}" if sheet else f"{advice.key} on several sheets"
        raise CitytwinError(f"{path} has {found}. {advice.which_sheet}: {listed(headers or book)}.")
    [(name, header)] = headers.items()
    rows = _rows(path, sheets[name], header)
    rows.layer, rows.fractions = name, fractions_in(book[name])
    return rows


def _top(text: str, separator: str) -> list[Line]:
    top: list[Line] = []
    with suppress(csv.Error):  # quotes seem stray under the wrong separator
        top.extend(islice(split_lines(text[:1_000_000], separator), HEADER_WITHIN))
    return top


def _no_header(path: Path, tops: Iterable[Sequence[Line]], advice: Advice) -> CitytwinError:
    filled = ([c for c in cells if c.strip()] for top in tops for _, cells in top[:10])
    columns = max(filled, key=len, default=[])
    if not columns:
        return CitytwinError(f"{path} holds no rows. Export it again.")
    return CitytwinError(
        f"{path} has no header that names {advice.key}. {advice.no_header} "
        f"Its columns seem to be: {listed(c[:40] for c in columns)}."
    )


def _rows(path: Path, lines: Iterable[Line], header: Line, usual_width: int = 0) -> Rows:
    header_number, names = header
    width = len(names)
    check_width(path, sum(bool(name.strip()) for name in names))
    given = 0
    numbers: list[int] = []
    flat: list[str] = []
    problems = {}
    for number, cells in lines:
        if number <= header_number or not "".join(cells).strip():
            continue
        given += len(cells)
        if len(cells) != width:
            if len(flat) > max(ALWAYS_SAFE_CELLS, MOST_CELLS_A_VALUE * given):
                raise CitytwinError(
                    f"{path} has {width:,} columns in its header, and far fewer in its rows. "
                    "Delete the empty columns."
                )
            # Even a blank surplus means that the values have shifted, unless all rows have it.
            if "".join(cells[width:]).strip() or len(cells) > max(width, usual_width):
                problems[len(numbers)] = (
                    f"{len(cells)} values under {width} column names: "
                    "put quotes around a value that holds the separator"
                )
            cells = (cells + [""] * width)[:width]
        numbers.append(number)
        flat += cells
    columns = {i: flat[i::width] for i in range(width)}
    kept = [i for i in columns if names[i].strip() or any(columns[i])]
    check_width(path, len(kept))
    table = named_table(
        (names[i] for i in kept),
        (
            pa.array([unmarked(cell).strip() or None for cell in columns[i]], pa.string())
            for i in kept
        ),
    )
    return Rows(table, np.array(numbers, dtype=np.int64), problems=problems)
