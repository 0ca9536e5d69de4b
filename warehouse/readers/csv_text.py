"""From the bytes of a CSV file to its numbered lines of cells."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from warehouse.errors import CitytwinError

LONGEST_LINE_BYTES = 2**24  # a cell may hold a whole district as WKT

Line = tuple[int, list[str]]


def decode(path: Path) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    with path.open("rb") as file:
        unicode = json.detect_encoding(file.read(4)).removesuffix("-sig")
        while len(block := file.read(LONGEST_LINE_BYTES)) == LONGEST_LINE_BYTES:
            if b"\n" not in block and b"\r" not in block:
                raise CitytwinError(
                    f"{path} has a line of over 16 MiB. Export it again, with one row a line."
                )
    encodings = [unicode, "cp1252"] if unicode == "utf-8" else [unicode]
    decoded = charset_normalizer.from_path(path, cp_isolation=encodings, threshold=1).best()
    if decoded is None:
        raise ValueError("it is not UTF-8, UTF-16 or Windows-1252 text")
    return str(decoded), decoded.encoding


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
