"""Keep scan_files and scan_squares in step with the scans in `sources`."""

import hashlib
import json

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from warehouse.conversion import Conversion
from warehouse.inserts import insert
from warehouse.loading.options import Source
from warehouse.schema import append

EXTENT = ("xmin", "ymin", "xmax", "ymax")


def file_row(source: Source, how: Conversion | None, is_linked: bool) -> dict[str, object]:
    conversion = how and json.dumps(how._asdict())
    identity = f"{source.checksum} {conversion} {is_linked}"
    return {
        "source_id": source.source_id,
        "is_linked": is_linked,
        "fingerprint": hashlib.sha256(identity.encode()).hexdigest()[:32],
        "conversion": conversion,
    }


def square_rows(source_id: int, squares: np.ndarray, *run: int) -> np.ndarray:
    """For add_squares. `run` is where the run begins and ends, in a linked file."""
    return np.column_stack([squares, np.tile([source_id, *run], (len(squares), 1))])


def add_squares(con: DuckDBPyConnection, rows: list[np.ndarray]) -> None:
    if rows:
        names = ("x", "y", "point_count", "source_id", "first_point", "end_point")
        columns = np.concatenate(rows).T.copy()
        append(con, "scan_squares", pa.table(dict(zip(names, columns, strict=False))))


def inherit_surveys(con: DuckDBPyConnection, sources: list[Source]) -> None:
    """A file that is linked again, perhaps from another place, need not be read again."""
    insert(
        con,
        f"""
        CREATE TEMP TABLE heirs AS
        SELECT new.source_id AS heir, max(old.source_id) AS source_id
        FROM scan_files AS new JOIN scan_files AS old USING (fingerprint)
        JOIN sources ON sources.source_id = old.source_id AND ground_count IS NOT NULL
        WHERE new.source_id >= {sources[0].source_id} AND row_count > 0 GROUP BY heir;

        INSERT INTO scan_squares BY NAME
        SELECT heir AS source_id, * EXCLUDE (heir, source_id)
        FROM scan_squares JOIN heirs USING (source_id) ORDER BY heir
    """,
    )
    by_id = {source.source_id: source for source in sources}
    for heir, *facts in con.execute(
        f"SELECT heir, ground_count, {', '.join(EXTENT)} FROM heirs JOIN sources USING (source_id)"
    ).fetchall():
        source = by_id[heir]
        source.ground_count, source.xmin, source.ymin, source.xmax, source.ymax = facts
    con.execute("DROP TABLE heirs")


def drop_superseded(con: DuckDBPyConnection) -> None:
    for table in ("scan_files", "scan_squares"):
        con.execute(f"DELETE FROM {table} WHERE source_id NOT IN (SELECT source_id FROM sources)")
