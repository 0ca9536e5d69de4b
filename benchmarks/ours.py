"""citytwin's side of each job."""

from pathlib import Path

import citytwin
from citytwin.build import run_steps
from citytwin.steps import WRITER, leading_to
from warehouse.connection import transaction
from warehouse.messages import no_progress


def load_footprints(folder: Path) -> None:
    (folder / "twin.duckdb").unlink(missing_ok=True)
    citytwin.open(folder / "twin.duckdb").load("buildings", folder / "footprints.parquet")


def footprint_features(folder: Path) -> None:
    _build(folder, "footprint_measures")


def heights(folder: Path) -> None:
    """From files to a new warehouse that holds every point, and the heights."""
    load_footprints(folder)
    citytwin.open(folder / "twin.duckdb").load("points", folder / "scan", crs="EPSG:28992")
    _build(folder, "scan_heights")


def linked_heights(folder: Path) -> None:
    """From files to a new warehouse that holds no point, and the heights."""
    load_footprints(folder)
    twin = citytwin.open(folder / "twin.duckdb")
    twin.load("points", folder / "scan", crs="EPSG:28992", link=True)
    _build(folder, "scan_heights")


def _build(folder: Path, table: str) -> None:
    with transaction(folder / "twin.duckdb") as con:
        run_steps(con, leading_to(WRITER[table]), no_progress, force=True)
