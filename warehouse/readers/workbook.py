"""From a workbook to its numbered lines of cells, within a limit of memory.

A few bytes can ask for gigabytes: a value in a far corner, or a long text that many cells share.
calamine would take them, or abort the program. So it runs in a watched process.
"""

import json
import re
import subprocess
import sys
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from warehouse.errors import CitytwinError
from warehouse.readers.archives import check_archive
from warehouse.readers.csv_text import LONGEST_LINE_BYTES, Line

PROGRAM = Path(__file__).with_name("workbook_process.py")
BASE_MEMORY = 2**29  # bytes
MEMORY_A_BYTE = 200  # of the file, on top of that; a real table takes some 25
POLL_SECONDS = 0.02
NO_MEMORY = re.compile(rb"memory allocation|MemoryError|Cell limit exceeded")

Cells = Sequence[tuple[int, list[str | float]]]  # rows, each with its number


def read_sheets(path: Path) -> dict[str, Cells]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_archive(path, archive, "Save its table as CSV.")
    sheets = json.loads(_run_watched(path))
    for name, rows in sheets.items():
        for number, row in rows:
            if any(isinstance(cell, str) and len(cell) > LONGEST_LINE_BYTES for cell in row):
                raise CitytwinError(
                    f"{path} has a text of over 16 MiB in row {number:,} of {name}. Delete it."
                )
    return sheets


def as_lines(rows: Cells) -> list[Line]:
    # Excel keeps 15 digits. Unless some cell shows that this writer kept more, write long
    # numbers with an exponent, so that a rounded id is refused and matches no other building.
    long = [c for _, row in rows for c in row if isinstance(c, int | float) and abs(c) >= 1e15]
    whole_below = 2**53 if any(c % 10 for c in long) else 1e15

    def text(cell: str | float) -> str:
        if isinstance(cell, str | bool) or cell % 1:
            return str(cell)
        return str(int(cell)) if abs(cell) < whole_below else f"{cell:.14E}"

    return [(number, [text(cell) for cell in row]) for number, row in rows]


def fractions_in(rows: Cells) -> set[str]:
    """The numbers with three decimals. As text, 1.234 could be taken for over a thousand."""
    texts = (str(cell) for _, row in rows for cell in row if isinstance(cell, float))
    return {text for text in texts if text[-4:-3] == "."}


def _run_watched(path: Path) -> bytes:
    most = BASE_MEMORY + MEMORY_A_BYTE * path.stat().st_size
    too_large = CitytwinError(
        f"{path} needs more memory than is free, or than the {most >> 20:,} MiB allowed for its "
        "size. Delete any value far from the table (Ctrl+End goes there) and any very long text, "
        "or save the table as CSV."
    )
    command = [sys.executable, "-P", PROGRAM, path.absolute()]  # -P: our modules hide no others
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as reader:
        try:
            while not (answer := _answer(reader)):
                with suppress(psutil.NoSuchProcess):
                    if reader.memory_info().rss > most:
                        raise too_large
        finally:
            with suppress(psutil.NoSuchProcess):
                reader.kill()
    output, complaint = answer
    if not reader.returncode:
        return output
    if reader.returncode < 0 or NO_MEMORY.search(complaint):
        raise too_large
    raise ValueError(complaint.decode(errors="replace").splitlines()[-1].partition(": ")[2])


def _answer(reader: psutil.Popen) -> tuple[bytes, bytes] | None:
    with suppress(subprocess.TimeoutExpired):
        return reader.communicate(timeout=POLL_SECONDS)
    return None
