"""Files of released versions. stored/ has a synthetic town as each of them wrote it."""

import lzma
from pathlib import Path

import duckdb
import pytest

import citytwin
from tests.files import column, rows
from warehouse.connection import SETTINGS
from warehouse.migrations import TABLES_OF_FORMAT_1
from warehouse.schema import LOADED, declared_tables, existing_tables


def unpack(name, folder):
    packed = Path(__file__).with_name("stored") / f"{name}.xz"
    (folder / name).write_bytes(lzma.decompress(packed.read_bytes()))
    return folder / name


def contents(path, tables=None):
    with duckdb.connect(path, read_only=True) as con:
        return {t: con.execute(f"FROM {t}").fetchall() for t in tables or existing_tables(con)}


@pytest.fixture
def old(tmp_path):
    return citytwin.open(unpack("format_1.duckdb", tmp_path))


def test_format_1_keeps_every_row_and_needs_no_build(old):
    before = contents(old.path)
    del before["warehouse_info"]
    assert set(before) <= set(TABLES_OF_FORMAT_1)
    assert not old.status().stale
    assert "floor" in repr(old.explain("0999100000000001"))
    assert contents(old.path, before) == before
    assert {n for n, t in declared_tables().items() if t.group == LOADED} <= set(contents(old.path))


def test_format_1_builds_the_same_floors_again(old):
    query = "SELECT building_id, floors FROM floor_predictions ORDER BY ALL"
    before = rows(old, query)
    old.build()
    assert rows(old, query) == before


def test_format_1_is_read_as_it_is_while_it_cannot_be_written(old, monkeypatch):
    monkeypatch.setattr("warehouse.connection.LOCK_WAIT_SECONDS", 0)
    before = old.path.read_bytes()
    with duckdb.connect(old.path, read_only=True, config=dict(SETTINGS)):
        assert old.status().loaded["buildings"] == (1, 74)
    assert old.path.read_bytes() == before


def test_a_users_own_table_makes_way_for_a_new_one_of_that_name(old):
    with duckdb.connect(old.path) as con:
        con.execute("CREATE TABLE Objects AS SELECT 7; CREATE VIEW cad_models AS SELECT 8")
    assert column(old, "FROM objects_own UNION ALL FROM cad_models_own") == [7, 8]


def test_format_2_keeps_every_row_and_every_decision(tmp_path):
    old = citytwin.open(unpack("format_2.duckdb", tmp_path))
    unpack("format_2.duckdb.reviews.sqlite", tmp_path)  # b1's decision still waits there
    before, query = contents(old.path), "SELECT building_id, status FROM record_flags"
    statuses = {"b0": "corrected", "b1": "dismissed", "b2": "new"}
    assert dict(rows(old, query)) == statuses
    assert len(old.sql("FROM objects JOIN object_matches USING (object_id)")) == 2
    assert contents(old.path, before) == before
    old.build(force=True)
    assert dict(rows(old, query)) == statuses
    same = ("buildings", "points", "object_points", "spaces", "space_edges", "building_features")
    assert contents(old.path, same) == {table: before[table] for table in same}


def test_model_file_1_loads(twin, tmp_path):
    assert twin.load("model", unpack("model_1.json", tmp_path)).loaded == 1
