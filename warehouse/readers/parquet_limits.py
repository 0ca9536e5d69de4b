"""Measure a Parquet file before it is read: a few bytes can stand for a billion rows."""

import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from warehouse.errors import CitytwinError, reading
from warehouse.readers.archives import ALWAYS_SAFE_BYTES
from warehouse.readers.parquet import REMEDY
from warehouse.readers.rows import Rows

MOST_EXPANSION = 1000  # a real table grows some 10 times, and one that is mostly NULL far more
MOST_COLLECTIONS = 1000  # in one geometry; a real one has one at most
COLLECTION = re.compile(rb"\x01\x07\0\0\0|\0\0\0\0\x07")  # how one begins in WKB


def check_parquet(path: Path) -> None:
    most = max(ALWAYS_SAFE_BYTES, MOST_EXPANSION * path.stat().st_size)
    with reading(path, "Parquet", REMEDY):
        if any(size > most for size in accumulate(_sizes(path))):
            raise CitytwinError(
                f"{path} expands to over {MOST_EXPANSION:,} times its size. Export only the rows "
                "and columns that are needed."
            )


def check_collections(path: Path, rows: Rows) -> None:
    """GEOS follows nested collections until its stack overflows."""
    for number, wkb in enumerate(() if rows.wkb is None else rows.wkb, 1):
        if wkb and COLLECTION.match(wkb) and len(COLLECTION.findall(wkb)) > MOST_COLLECTIONS:
            raise CitytwinError(
                f"{path}, row {number:,}, has over {MOST_COLLECTIONS:,} collections in one "
                "geometry. Export it as polygons."
            )


def _sizes(path: Path) -> Iterator[int]:
    """The bytes that its parts take in memory, first those that it declares."""
    metadata = pq.read_metadata(path)
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            yield max(8 * chunk.num_values, chunk.total_uncompressed_size)
    # A text is stored once, however many rows have it.
    texts = [
        c.name for c in metadata.schema if c.physical_type == "BYTE_ARRAY" and c.name == c.path
    ]
    file = pq.ParquetFile(path, read_dictionary=texts, arrow_extensions_enabled=False)
    for number in range(file.num_row_groups):
        for column in file.read_row_group(number, texts).columns:
            for part in column.chunks if pa.types.is_dictionary(column.type) else ():
                yield pc.sum(pc.binary_length(part.dictionary).take(part.indices)).as_py() or 0
