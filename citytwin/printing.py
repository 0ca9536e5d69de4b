"""Query results and progress in the terminal."""

import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from warehouse.export.columns import is_geometry, is_number, recast
from warehouse.export.text import write_csv, write_json
from warehouse.messages import Progress, counted

MOST_ROWS_SHOWN = 200
WRAP_AT = 26  # characters: numbers and most ids are never split
PIPE_WIDTH = 100_000  # no wrapping, when the table goes to a file or a pager


def harmless(text: object) -> str:
    """Without the control characters by which a value in a file could drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", str(text))


def print_table(rows: DuckDBPyRelation) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    numeric = [is_number(str(kind)) for kind in rows.types]
    rows = recast(rows, _for_reading)
    shown = rows.limit(MOST_ROWS_SHOWN + 1).fetchall()
    names = [harmless(name) for name in rows.columns]
    cells = [
        [Text("NULL", "dim") if value is None else Text(harmless(value)) for value in row]
        for row in shown[:MOST_ROWS_SHOWN]
    ]
    console = Console(width=None if sys.stdout.isatty() else PIPE_WIDTH)
    widths = [max(map(len, column)) for column in zip(names, *cells, strict=True)]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    if sum(min(width, WRAP_AT) + 2 for width in widths) <= console.width:
        for name, right, width in zip(names, numeric, widths, strict=True):
            justify: Literal["right", "left"] = "right" if right else "left"
            table.add_column(Text(name), justify=justify, overflow="fold", no_wrap=width <= WRAP_AT)
        for row in cells:
            table.add_row(*row)
    else:  # too wide for the terminal: a block a row
        table.show_header = False
        table.add_column(style="bold", overflow="fold")
        table.add_column(overflow="fold")
        for row in cells:
            for name, cell in zip(names, row, strict=True):
                table.add_row(Text(name), cell)
            table.add_row()
    console.print(table)
    if len(shown) > MOST_ROWS_SHOWN:
        print(f"The first {MOST_ROWS_SHOWN} rows. For all, use --format csv or citytwin export.")
    else:
        print(counted(len(shown), "row"))


def print_text(con: DuckDBPyConnection, rows: DuckDBPyRelation, as_json: bool) -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows")
        (write_json if as_json else write_csv)(con, rows, path)
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    label_column = bars.TextColumn("{task.description}", markup=False)
    columns = (label_column, bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeElapsedColumn())
    with bars.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Starting", total=1.0001)  # never done, so the clock keeps running
        yield lambda label, share: bar.update(task, description=harmless(label), completed=share)


def _for_reading(column: str, kind: str) -> str:
    if is_geometry(kind):
        return f"lower(regexp_extract(ST_AsText({column}), '^\\w+'))"
    if kind in ("FLOAT", "DOUBLE"):
        short = f"CASE WHEN abs({column}) < 1 THEN format('{{:.4g}}', {column})"
        return f"{short} ELSE round({column}::DOUBLE, 3)::VARCHAR END"
    return f"{column}::VARCHAR"
