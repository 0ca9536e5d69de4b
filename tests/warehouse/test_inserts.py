"""Rows that follow an empty INSERT in one transaction, which DuckDB 1.5.5 alone would lose."""

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from tests.files import column, scene, write_scan
from tests.streets import segment
from warehouse.inserts import insert

MANY = 130_000  # more than a row group


@pytest.mark.parametrize("sizes", [(0, MANY), (MANY, 0, 0, MANY, 3), (3, 0, MANY, 0)])
@pytest.mark.parametrize("kind", ["", "TEMP"])
def test_every_row_is_kept_in_order(tmp_path, sizes, kind):
    with duckdb.connect(tmp_path / "a.duckdb") as con:
        con.execute(f"CREATE {kind} TABLE t AS SELECT -1::BIGINT AS a; BEGIN")
        for size in sizes:
            insert(con, "INSERT INTO t FROM arrow_rows", pa.table({"a": np.arange(size)}))
        con.commit()
        found = con.sql("FROM t").fetchnumpy()["a"]
    assert np.array_equal(found, np.concatenate([[-1], *map(np.arange, sizes)]))


def test_a_cell_with_many_points_in_objects_keeps_them_all(twin, tmp_path):
    x, y, z, classes = scene({}, reach=(0, 160))
    on_box = (x % 6 < 4) & (y % 4 < 2)
    scan = write_scan(tmp_path / "a.las", x, y, z + 1.5 * on_box, classes - on_box)
    twin.load("points", scan)
    segment(twin)
    [stored] = column(twin, "SELECT count(*) FROM object_points")
    assert [stored] == column(twin, "SELECT sum(point_count) FROM object_shapes") and stored > MANY
