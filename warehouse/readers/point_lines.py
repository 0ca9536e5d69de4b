"""Lines of numbers as arrays, a block of text at a time. XYZ files and ASCII PLY share it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from warehouse.errors import CitytwinError
from warehouse.messages import counted
from warehouse.readers.scan import Chunk, as_chunk, faults

BLOCK_LETTERS = 12_000_000
LONGEST_LINE = 65_536
COMMENT = r"^(//|#($|[^A-Z])|#[A-Z]+($|[^A-Z/!?]))"  # but not a spreadsheet's #N/A or #REF!
FILLER = ' \t,;|"\x1a\ufeff'  # all that an empty row may hold
Fields = dict[str, np.ndarray]


@dataclass(frozen=True)
class Layout:
    """How the lines of one file are written."""

    path: Path
    skip: int  # lines before the first point
    separator: str  # a space stands for any run of spaces and tabs
    width: int
    fields: dict[str, int]  # the position of each
    decimal: str = "."
    header: str = ""  # files that were joined repeat it
    has_counts: bool = False  # in PTS, each scan's number of points stands on a line before it


def open_text(path: Path) -> TextIO:
    # Only ASCII matters here, so other letters need not survive.
    with path.open("rb") as file:
        return path.open(encoding=json.detect_encoding(file.read(4)), errors="replace")


def read_lines(layout: Layout, notes: list[str], most: int | None = None) -> Iterator[Chunk]:
    """The points of all lines, or only the first `most`, which other things may follow."""
    number, without = layout.skip + 1, 0
    for block in _blocks(layout):
        while block and most != 0:
            ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))[:most]
            lines, block = block[: ends[-1] + 1], block[ends[-1] + 1 :]
            chunk = parse_lines(layout, lines, number)
            number += len(ends)
            without += len(ends) - len(chunk.x)
            most = most and most - len(chunk.x)
            if len(chunk.x):
                yield chunk
        if most == 0:
            break
    if without:
        notes.append(f"Passed over {counted(without, 'line')}: empty, comments or headers.")


def parse_lines(layout: Layout, text: bytes, first_number: int) -> Chunk:
    """A point for each line that is not empty or a comment, or else an error that names it."""
    if b"#" not in text and b"//" not in text:
        with suppress(ValueError):  # most files need no tidying, which takes thrice as long
            return as_chunk(_checked(_columns(layout, pa.py_buffer(text), pa.float64())))
    lines = pc.split_pattern(pa.array([text], pa.string()), "\n").flatten()
    with suppress(ValueError):
        return as_chunk(_tidied(layout, lines))
    low, high = 0, len(lines)
    while high - low > 1:  # Arrow does not say where, so halve the search
        middle = (low + high) // 2
        try:
            _tidied(layout, lines[low:middle])
            low = middle
        except ValueError:
            high = middle
    classes = ", and a class from 0 to 255" * ("classification" in layout.fields)
    raise CitytwinError(
        f"{layout.path}, line {first_number + low:,}, is no point: {lines[low].as_py()[:80]!r}. "
        f"Each line needs {layout.width} values, with numbers like 1234{layout.decimal}5 for x, y "
        f"and z{classes}. Correct the line, or put # before it."
    )


def _blocks(layout: Layout) -> Iterator[bytes]:
    with open_text(layout.path) as file:
        for _ in range(layout.skip):
            if not file.readline(LONGEST_LINE):  # a PLY header can promise any number of lines
                return
        while text := file.read(BLOCK_LETTERS):
            rest = file.readline(LONGEST_LINE)
            if len(rest) == LONGEST_LINE:
                raise CitytwinError(
                    f"{layout.path} has a line of over {LONGEST_LINE:,} characters. Export it "
                    "again, with one point a line."
                )
            yield (
                text + rest.removesuffix("\n") + "\n" * (text[-1] != "\n" or bool(rest))
            ).encode()


def _tidied(layout: Layout, lines: pa.Array) -> Fields:
    bare = pc.utf8_trim(lines, FILLER)
    skipped = pc.is_in(bare, pa.array(["", layout.header.strip(FILLER)]))
    skipped = pc.or_(skipped, pc.match_substring_regex(bare, COMMENT))
    if layout.has_counts:
        skipped = pc.or_(skipped, pc.ascii_is_decimal(bare))
    lines = lines.filter(pc.invert(skipped))
    if not len(lines):
        return {field: np.empty(0) for field in layout.fields}
    if layout.separator == " ":
        lines = pc.binary_join(pc.ascii_split_whitespace(pc.utf8_trim(lines, " \t\ufeff")), " ")
    text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_py() + "\n"
    if not text.isascii():
        text = text.replace("\N{MINUS SIGN}", "-")
    columns = {}
    for field, cells in _columns(layout, pa.py_buffer(text.encode()), pa.string()).items():
        if len(cells) != len(lines):
            raise ValueError("an unclosed quote has swallowed lines")
        cells = pc.utf8_trim(cells, ' \t"\xa0')
        if layout.decimal == ",":
            cells = pc.replace_substring(cells, ",", ".")
        columns[field] = pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.float64())
    return _checked(columns)


def _columns(layout: Layout, text: pa.Buffer, kind: pa.DataType) -> dict[str, pa.ChunkedArray]:
    wanted = {field: str(position) for field, position in layout.fields.items()}
    table = csv.read_csv(
        text,
        csv.ReadOptions(column_names=list(map(str, range(layout.width)))),
        # Without quotes, a stray one cannot swallow lines. Those that have them are tidied.
        csv.ParseOptions(delimiter=layout.separator, quote_char=kind == pa.string() and '"'),
        csv.ConvertOptions(
            column_types=dict.fromkeys(wanted.values(), kind),
            include_columns=list(wanted.values()),
            decimal_point=layout.decimal,
            null_values=[""] * (layout.separator != " "),
        ),
    )
    return {field: table[name] for field, name in wanted.items()}


def _checked(columns: dict[str, pa.ChunkedArray]) -> Fields:
    fields = {field: column.to_numpy() for field, column in columns.items()}
    if faults(fields).any():
        raise ValueError("a value is missing or out of range")
    return fields
