"""A city's LiDAR, footprints and registers in one DuckDB file.

>>> twin = citytwin.open("town.duckdb")
>>> twin.load("buildings", "footprints.gpkg")
>>> twin.build()
>>> twin.sql("FROM record_flags ORDER BY score DESC")
"""

from pathlib import Path

from citytwin.twin import Twin
from warehouse.errors import CitytwinError
from warehouse.messages import Progress

__all__ = ["CitytwinError", "Twin", "open"]


def open(path: str | Path, progress: Progress | None = None) -> Twin:
    """The twin in a warehouse file, which the first `load` creates.

    `progress` is called with a label and the share done, as loads and builds advance.
    """
    return Twin(path, progress)
