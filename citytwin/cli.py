"""The command line. Each command is one call of the library."""

import io
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from citytwin.printing import harmless, print_table, print_text, progress_bar
from citytwin.queries import querying
from citytwin.query_notes import query_notes
from citytwin.twin import Twin
from warehouse.errors import CitytwinError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Database = Annotated[Path, Argument(metavar="DB", help="The warehouse, such as town.duckdb.")]
Kind = Annotated[
    str,
    Argument(
        metavar="KIND",
        help="buildings, records, units, census, points, cad, ifc, functions, flood or model.",
    ),
]


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"citytwin {version('citytwin')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """A city's LiDAR, footprints and registers in one DuckDB file."""


@app.command()
def demo(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to write it.")] = Path("demo"),
) -> None:
    """Make a synthetic town. It writes the files, loads and builds them, and says what to try."""
    from citytwin.demo import run_demo

    with progress_bar() as progress:
        run_demo(folder, progress, say=print)


@app.command()
def load(
    db: Database,
    kind: Kind,
    files: Annotated[list[str], Argument(metavar="FILE...", help="Files, folders or globs.")],
    crs: Annotated[
        str | None,
        Option(help="For files that carry none: such as EPSG:28992, or local for plain metres."),
    ] = None,
    mapping: Annotated[
        list[str] | None,
        Option("--map", metavar="ROLE=COLUMN", help="The column that plays a role. Repeatable."),
    ] = None,
    feature: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="One more predictor for the floor model. Repeatable."),
    ] = None,
    residential: Annotated[
        str | None, Option(metavar="VALUE,...", help="The values of `use` that are homes.")
    ] = None,
    date: Annotated[str | None, Option(metavar="YYYY-MM-DD", help="When a scan was flown.")] = None,
    layer: Annotated[str | None, Option(metavar="NAME", help="The layer or sheet.")] = None,
    height_unit: Annotated[
        str | None, Option(metavar="m|cm|ft", help="The unit of height columns, or of a scan's z.")
    ] = None,
    scale: Annotated[
        str | None,
        Option(
            metavar="METRES", help="Metres in a unit of a mesh, such as 0.01, or mm, cm, in, ft."
        ),
    ] = None,
    up: Annotated[
        str | None, Option(metavar="x|y|z", help="The axis of a mesh that points up.")
    ] = None,
    attributes: Annotated[
        Path | None, Option(metavar="FILE", help="A table of each mesh's brand, class and scale.")
    ] = None,
    building: Annotated[
        str | None, Option(metavar="ID", help="The building that an IFC model shows.")
    ] = None,
    link: Annotated[
        bool, Option("--link", help="Points: read the files where they lie, and copy none.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="These files supersede all earlier ones of this kind.")
    ] = False,
) -> None:
    """Load files, all or nothing. Creates DB if needed."""
    with progress_bar() as progress:
        report = Twin(db, progress).load(
            kind,
            files,
            crs=crs,
            map=_roles(mapping or []),
            feature=feature or (),
            residential=residential or (),
            date=date,
            layer=layer,
            height_unit=height_unit,
            scale=scale,
            up=up,
            attributes=attributes,
            building=building,
            link=link,
            replace=replace,
        )
    print(harmless(report))


@app.command()
def unload(
    db: Database,
    kind: Kind,
    files: Annotated[
        list[str], Argument(metavar="FILE...", help="Files, folders, globs or bare names.")
    ],
) -> None:
    """Take loaded files out again. The files themselves stay, and so do the reviews."""
    print(harmless("\n".join(Twin(db).unload(kind, files))))


@app.command()
def build(
    db: Database,
    target: Annotated[
        str | None,
        Argument(
            metavar="TARGET", help="floors, objects or spaces. By default, all that has inputs."
        ),
    ] = None,
    threshold: Annotated[
        str | None,
        Option(
            metavar="0.1|10cm|30%",
            help="Objects: the cut for groups and CAD matches. By default, from point spacing.",
        ),
    ] = None,
    ceiling: Annotated[
        str | None,
        Option(metavar="METRES|inf", help="Objects: skip pairs that are surely further apart."),
    ] = None,
    paper: Annotated[
        bool, Option("--paper", help="Spaces: cluster with the paper's features and preference.")
    ] = False,
    each_model: Annotated[
        bool, Option("--each-model", help="Spaces: cluster each model's rooms apart.")
    ] = False,
    force: Annotated[bool, Option("--force", help="Run steps that are up to date too.")] = False,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Run the tasks on a Dask cluster: tcp://HOST:8786."),
    ] = None,
) -> None:
    """Compute floors, flags, street objects and room clusters. It redoes only what changed."""
    with progress_bar() as progress:
        report = Twin(db, progress).build(
            target,
            threshold=threshold,
            ceiling=ceiling,
            paper=paper,
            each_model=each_model,
            force=force,
            scheduler=scheduler,
        )
    print(harmless(report))


@app.command()
def evaluate(
    db: Database,
    target: Annotated[str, Argument(metavar="TARGET", help="floors or spaces.")],
    folds: Annotated[
        Path | None, Option(metavar="FILE", help="A table of id and fold: the rows to use.")
    ] = None,
    protocol: Annotated[
        str, Option(metavar="districts|paper", help="paper: cleaned labels, split at random.")
    ] = "districts",
    study: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="models, features, curves, tune, ablation or all. Repeatable."),
    ] = None,
    draws: Annotated[int, Option(metavar="N", help="Settings to try in --study tune.")] = 75,
) -> None:
    """Score the floors or the room clusters. Floors are scored on held-out districts."""
    with progress_bar() as progress:
        twin = Twin(db, progress)
        report = twin.evaluate(
            target, folds=folds, protocol=protocol, study=study or (), draws=draws
        )
    print(harmless(report))


@app.command()
def explain(
    db: Database, building_id: Annotated[str, Argument(metavar="ID", help="A building's id.")]
) -> None:
    """Show why a building got its floors. Alike buildings with records follow."""
    print(harmless(Twin(db).explain(building_id)))


@app.command()
def review(
    db: Database,
    flag_id: Annotated[
        str, Argument(metavar="FLAG_ID", help="From record_flags, or a building with one flag.")
    ],
    decision: Annotated[
        str,
        Argument(metavar="DECISION", help="confirm (the record is right), correct, visit or undo."),
    ],
    floors: Annotated[int | None, Option(metavar="N", help="The right count, for correct.")] = None,
    reviewer: Annotated[
        str | None, Option(metavar="NAME", help="By default, your login name.")
    ] = None,
    note: Annotated[str, Option(metavar="TEXT", help="Kept with the decision.")] = "",
) -> None:
    """Decide on a flag. The decision is kept even while a build holds the file."""
    print(harmless(Twin(db).review(flag_id, decision, floors=floors, reviewer=reviewer, note=note)))


@app.command()
def save_model(
    db: Database, out: Annotated[Path, Argument(metavar="OUT", help="Such as floors.json.")]
) -> None:
    """Write the floor model to a file. Load it into a warehouse that has no records."""
    Twin(db).save_model(out)
    print(harmless(f"Wrote {out}. Apply it with: citytwin load OTHER.duckdb model {out}"))


@app.command()
def sql(
    db: Database,
    query: Annotated[str, Argument(metavar="QUERY", help="DuckDB SQL, with spatial functions.")],
    output: Annotated[Format, Option("--format", help="How to print the rows.")] = Format.table,
) -> None:
    """Run a read-only query."""
    with querying(db, query, spatial=False) as (con, rows):
        if output is Format.table:
            print_table(rows)
        else:
            print_text(con, rows, as_json=output is Format.json)
        for note in query_notes(con, query, db):
            print(harmless(note), file=sys.stderr)


@app.command()
def export(
    db: Database,
    table_or_query: Annotated[str, Argument(metavar="TABLE_OR_QUERY", help="What to write.")],
    out: Annotated[
        Path,
        Argument(metavar="OUT", help="Such as .csv, .xlsx, .gpkg, .city.json, .laz or .ifc."),
    ],
) -> None:
    """Write a table or a query's rows to a file."""
    print(harmless(Twin(db).export(table_or_query, out)))


@app.command()
def status(db: Database) -> None:
    """Show what is loaded, built, stale and rejected."""
    print(harmless(Twin(db).status()))


@app.command()
def dashboard(
    db: Database,
    port: Annotated[int, Option(metavar="N", min=1, max=65535, help="On 127.0.0.1.")] = 8501,
    basemap: Annotated[
        bool, Option("--basemap", help="Draw a street map, which the browser fetches online.")
    ] = False,
) -> None:
    """Browse the twin and review its flags in a web browser."""
    Twin(db).dashboard(port, basemap=basemap)


def _roles(pairs: list[str]) -> dict[str, str]:
    roles: dict[str, str] = {}
    for pair in pairs:
        role, equals, column = pair.partition("=")
        if not equals or roles.setdefault(role, column) != column:
            raise CitytwinError(
                f"--map {pair} is unclear. Name each role once, as in --map floors=storeys."
            )
    return roles


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every console can show every address
    try:
        try:
            app()
        finally:
            sys.stdout.flush()  # here, where a full disk can still be reported
    except CitytwinError as error:
        sys.exit(f"Error: {harmless(error)}")
    except OSError as error:
        if not isinstance(error, BrokenPipeError):  # which only means that `head` has enough
            what = harmless(error.filename or "The output")
            print(f"Error: {what} cannot be used. {error.strerror or error}.", file=sys.stderr)
        os._exit(1)  # or Python would try to flush again
    except RuntimeError as error:
        if "interrupted" not in str(error):  # how DuckDB reports Ctrl-C
            raise
        print("Interrupted.", file=sys.stderr, flush=True)
        os._exit(130)  # a normal exit can abort while DuckDB's threads are still in a function
