"""Parquet and GeoParquet."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyproj import CRS

from warehouse.errors import CitytwinError, reading
from warehouse.readers.rows import Rows, named_table

SUFFIXES = (".parquet", ".geoparquet")
REMEDY = "Export or download it again."


def read_parquet(path: Path, with_geometry: bool) -> Rows:
    with reading(path, "Parquet", REMEDY):
        file = pq.ParquetFile(path, arrow_extensions_enabled=False)
        geo = json.loads((file.metadata.metadata or {}).get(b"geo", "{}"))
        table = file.read()
        plain = table.drop_columns([c for c in geo.get("columns", ()) if c in table.column_names])
        # DuckDB has no float16.
        columns = (c.cast(pa.float32()) if c.type == pa.float16() else c for c in plain.columns)
        rows = Rows(named_table(plain.column_names, columns), np.arange(1, len(table) + 1))
        if not with_geometry:
            return rows
        name = geo.get("primary_column", "geometry")
        if name not in table.column_names or not _is_binary(table[name].type):
            raise CitytwinError(
                f"{path} has no WKB geometry column. Save footprints as GeoParquet with WKB "
                "encoding, or load a table without shapes as records."
            )
        if geo:
            # In GeoParquet no "crs" means longitude and latitude, and a null one means unknown.
            crs = geo["columns"][name].get("crs", "OGC:CRS84")
            rows.crs = CRS.from_user_input(crs) if crs else None
        else:
            rows.table = rows.table.drop_columns(name)
        rows.wkb = table[name].to_numpy()
        del table
        pa.default_memory_pool().release_unused()
        return rows


def is_plain_parquet(path: Path) -> bool:
    """Whether it is a Parquet table that is no GeoParquet."""
    with reading(path, "Parquet", REMEDY):
        return path.suffix.lower() in SUFFIXES and b"geo" not in (
            pq.read_metadata(path).metadata or {}
        )


def _is_binary(kind: pa.DataType) -> bool:
    return getattr(kind, "storage_type", kind) in (pa.binary(), pa.large_binary())
