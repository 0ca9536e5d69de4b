"""From the bytes of a CSV file to its numbered lines of cells."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path

from ftfy import guess_bytes

from warehouse.errors import CitytwinError

LONGEST_LINE_BYTES = 2**24  # a cell may hold a whole district as WKT
LINE_END = re.compile(rb"[\r\n]")
ENCODINGS = {"sloppy-windows-1252": "Windows-1252", "macroman": "Mac Roman"}

Line = tuple[int, list[str]]


def decode(path: Path) -> tuple[str, str | None]:
    """The text, and the name of its encoding if that is not Unicode."""
    data = path.read_bytes()
    for start in range(0, len(data) - LONGEST_LINE_BYTES + 1, LONGEST_LINE_BYTES):
        if not LINE_END.search(data, start, start + LONGEST_LINE_BYTES):
            raise CitytwinError(
                f"{path} has a line of over 16 MiB. Export it again, with one row a line."
            )
    # Not by statistics, which take UTF-8 with one odd letter for Windows-1252.
    unicode = json.detect_encoding(data)
    text, encoding = guess_bytes(data) if unicode == "utf-8" else (data.decode(unicode), unicode)
    if "\0" in text[:16]:
        raise ValueError("it is no text, whatever its name says")
    return text, ENCODINGS.get(encoding)


def split_lines(text: str, separator: str) -> Iterator[Line]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE_BYTES))
    mark = re.escape(separator)
    if re.search(rf'" +(?:[{mark}\r\n]|$)', text):  # csv refuses spaces after a closing quote
        text = re.sub(rf'(?<![^{mark}\r\n])( *+"(?:[^"]++|"")*+") *', r"\1", text)
    # Strict, because a quote that is never closed would swallow every row after it.
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {start} has a stray or unclosed quote: {error}") from error
