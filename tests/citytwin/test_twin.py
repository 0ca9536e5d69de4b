"""The Python interface."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from ibis import _

from citytwin import CitytwinError
from tests.files import box, column, run, write_footprints, write_text
from transforms.buildings import floor_predictions


def test_sql_gives_a_frame_with_shapes_and_takes_parameters(twin, tmp_path):
    twin.load("buildings", write_footprints(tmp_path / "a.gpkg", 2))
    frame = twin.sql(
        "SELECT geom, NULL::GEOMETRY AS nothing FROM buildings WHERE building_id = ?", ["b1"]
    )
    assert frame["geom"][0].equals(box(20)) and frame["nothing"][0] is None


def test_an_ibis_expression_outlives_loads_and_builds(twin, tmp_path):
    twin.load("buildings", write_footprints(tmp_path / "a.parquet", 2))
    area = twin.table("buildings").aggregate(total=_.geom.area().sum()).total
    assert area.execute()[0] == 200
    twin.load("buildings", write_footprints(tmp_path / "a.parquet", 3))
    twin.build()
    assert area.execute()[0] == 300
    assert twin.table("building_features").area.sum().execute() == 300
    assert column(twin, "SELECT predict_floors(8)") == [3]
    twin.close()
    assert run("build", twin.path).returncode == 0


def test_every_table_opens_in_ibis(town):
    for name in column(town, "SHOW TABLES"):
        assert len(town.table(name).limit(3).to_pyarrow()) == len(town.sql(f"FROM {name} LIMIT 3"))


def test_queries_cannot_change_the_warehouse(town):
    with pytest.raises(CitytwinError, match="cannot change"):
        town.sql("DELETE FROM buildings")
    with pytest.raises(CitytwinError, match="write no files"):
        town.sql(f"SELECT 1; COPY (SELECT 1) TO '{town.path}' (FORMAT csv)")
    assert town.status().built


def test_a_load_makes_the_build_stale_until_the_next(town, tmp_path):
    assert not town.status().stale
    town.load("records", write_text(tmp_path / "r.csv", "id,floors\n999100000000001,3\n"))
    assert "Next: citytwin build" in str(town.status())
    town.build("floors")
    assert not town.status().stale
    assert "duckdb" in json.loads(column(town, "SELECT versions FROM runs WHERE run_id = 2")[0])


def test_an_interrupted_build_keeps_the_earlier_results(town, monkeypatch):
    def interrupt(build):
        build.con.execute("DELETE FROM building_features")
        raise KeyboardInterrupt

    before = town.status().built
    monkeypatch.setattr(floor_predictions, "run", interrupt)
    with pytest.raises(KeyboardInterrupt):
        town.build(force=True)
    assert town.status().built == before


def test_building_without_footprints_says_what_to_load(twin, tmp_path):
    twin.load("records", write_text(tmp_path / "r.csv", "id,floors\n1,3\n"))
    with pytest.raises(CitytwinError, match="First load buildings"):
        twin.build()
    with pytest.raises(CitytwinError, match="has no ifc yet"):
        twin.evaluate("spaces")


def test_threads_that_load_at_once_take_turns(twin, tmp_path):
    paths = [write_footprints(tmp_path / f"{i}.parquet", [box(20 * i)], id=[i]) for i in range(3)]
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda path: twin.load("buildings", path), paths))
    assert twin.status().loaded["buildings"] == (3, 3)
