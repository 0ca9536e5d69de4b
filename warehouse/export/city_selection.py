"""The buildings that a query names, with their shapes and attributes, a batch at a time."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from warehouse.errors import CitytwinError
from warehouse.export.columns import is_geometry
from warehouse.export.text import copy_to
from warehouse.points import small_cache
from warehouse.sql import identifier, literal, sql_file

ROUND = 10_000  # rows joined at once: one join of them all would hold every model in memory
BATCH = 1000


def selected_buildings(
    con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path, tally: Counter[str]
) -> Iterator[pa.RecordBatch]:
    """In the query's order. `tally` gets the numbers of unknown and of repeated rows."""
    spool = path.with_name("selected.parquet")
    options = f"FORMAT parquet, ROW_GROUP_SIZE {ROUND}"
    copy_to(con, _as_attributes(rows.select("*"), path), spool, options)
    with spool.open("rb") as file, small_cache(con):
        is_first = _first_rows(con, pq.read_table(file, columns=["building_id"]), tally)
        for some in pq.ParquetFile(file, pre_buffer=False).iter_batches(ROUND):
            kept, is_first = np.split(is_first, [len(some)])
            con.register("selected", _numbered(pa.table(some).filter(kept)))
            found = con.sql(sql_file(__package__, "city_buildings")).to_arrow_table()
            yield from found.sort_by("position").to_batches(BATCH) if len(found) else ()


def _first_rows(con: DuckDBPyConnection, ids: pa.Table, tally: Counter[str]) -> np.ndarray:
    """Whether each row is the first of a known building."""
    con.register("selected", _numbered(ids))
    firsts = con.sql("""
        SELECT min(position) AS position, count(*) AS row_count
        FROM selected SEMI JOIN buildings USING (building_id)
        GROUP BY building_id
    """).fetchnumpy()
    known = int(np.sum(firsts["row_count"]))
    tally.update(unknown=len(ids) - known, repeated=known - len(firsts["position"]))
    return np.isin(np.arange(len(ids)), firsts["position"])


def _numbered(table: pa.Table) -> pa.Table:
    return table.append_column("position", pa.array(np.arange(len(table))))


def _as_attributes(rows: DuckDBPyRelation, path: Path) -> DuckDBPyRelation:
    kinds = dict(zip(rows.columns, map(str, rows.types), strict=True))
    if "building_id" not in map(str.lower, kinds):
        raise CitytwinError(
            f"{path.name} would be CityJSON, a 3D model of buildings. Export buildings, or a "
            "query with a building_id. For plain rows, use citytwin sql --format json."
        )
    given = "attributes" if kinds.get("attributes") == "JSON" else None
    own = ", ".join(
        f"{literal(name)}, {identifier(name)}{'::VARCHAR' * is_geometry(kind)}"
        for name, kind in kinds.items()
        if name.lower() not in ("building_id", "id_key", given)
        and not (name.lower() == "geom" and is_geometry(kind))
    )
    return rows.select(
        f"building_id::VARCHAR AS building_id, {given or 'NULL::JSON'} AS given, "
        f"json_object({own}) AS own"
    )
