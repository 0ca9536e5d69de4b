"""What a country is loaded with, at the size of a street: batches, parts and memory limits."""

import duckdb
import pyarrow as pa
import pytest
import shapely

import citytwin
from tests.files import X, Y, box, column, rows, write_footprints
from warehouse.loading import merge, polygons
from warehouse.loading.ids import id_keys
from warehouse.memory import memory_at_most


def test_batches_and_parts_change_no_building(tmp_path, monkeypatch):
    shapes = [box(20 * n) for n in range(400)]
    shapes[150] = shapely.Point(X, Y)
    shapes[250] = shapely.Polygon([(X, Y), (X + 9, Y + 9), (X + 9, Y), (X, Y + 9)])
    footprints = write_footprints(tmp_path / "a.parquet", shapes, id=list(range(400)))
    register, units = tmp_path / "register.csv", tmp_path / "units.csv"
    register.write_text("id,floors\n" + "".join(f"0{n},{1 + n % 5}\n" for n in range(0, 400, 2)))
    units.write_text("building_id,net_area\n" + "".join(f"{n // 2},50\n" for n in range(800)))

    def loaded(name):
        twin = citytwin.open(tmp_path / name)
        assert "Repaired 1 invalid polygon" in repr(twin.load("buildings", footprints))
        twin.load("records", register)
        twin.load("units", units)
        assert column(twin, "SELECT row_number FROM rejects WHERE cause = 'unusable'") == [151]
        return column(twin, "SELECT b::VARCHAR FROM buildings AS b ORDER BY id_key"), twin

    whole, _ = loaded("whole.duckdb")
    monkeypatch.setattr(polygons, "BATCH", 100)
    monkeypatch.setattr(merge, "BYTES_A_PART", 300_000)
    in_parts, twin = loaded("parts.duckdb")
    assert in_parts == whole
    assert rows(twin, "SELECT count(*), sum(net_area) FROM buildings") == [(399, 39_900)]


def test_ids_of_digits_alone_get_the_keys_that_they_get_among_others():
    ids = ["007", "0", "000", "120", None]
    keys = ["7", "0", "0", "120", None]
    assert id_keys(pa.array(ids)).to_pylist() == keys
    assert id_keys(pa.array([*ids, "A1"])).to_pylist() == [*keys, "a1"]


def test_a_memory_limit_holds_inside_its_block_only():
    large = "CREATE TABLE t AS FROM range(3000000)"  # 24 MB, and nowhere to spill it
    with duckdb.connect(config={"temp_directory": ""}) as con:
        with memory_at_most(con, 10_000_000), pytest.raises(duckdb.OutOfMemoryException):
            con.execute(large)
        assert con.execute(large).fetchone() == (3_000_000,)
