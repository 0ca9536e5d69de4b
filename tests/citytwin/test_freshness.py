"""A build runs the steps whose inputs changed, and no others."""

import duckdb
import laspy
import numpy as np

from tests.files import box, rows, run, scene, write_footprints, write_scan, write_text
from transforms.cells import scan_cells
from warehouse.connection import connect_read_only


def test_a_second_build_runs_nothing(town):
    assert town.build().steps == []
    assert town.status().next_command is None


def test_a_new_register_leaves_the_points_alone_and_equals_a_full_build(town, tmp_path):
    town.load("records", write_text(tmp_path / "new.csv", "id,floors\n0999100000000001,17\n"))
    assert "record_flags" in town.status().stale_tables
    ran = town.build().steps
    assert "record_flags" in ran and not {"scan_heights", "object_shapes"} & set(ran)
    predictions = rows(town, "FROM floor_predictions ORDER BY ALL")
    assert "scan_heights" in town.build("floors", force=True).steps
    assert rows(town, "FROM floor_predictions ORDER BY ALL") == predictions


def test_building_one_target_leaves_the_other_stale(town, tmp_path):
    town.load("records", write_text(tmp_path / "new.csv", "id,floors\n0999100000000001,17\n"))
    town.build("objects")
    assert town.status().next_command == "citytwin build town.duckdb floors"


def test_a_dropped_table_is_built_again(town):
    with duckdb.connect(town.path) as con:
        con.execute("DROP TABLE object_groups")
    assert town.build().steps == ["objects"]


def test_an_empty_scan_that_replaces_another_takes_its_objects_along(twin, tmp_path):
    x, y, z, classes = scene({box(20, 20, 4, 2): 3.5})
    twin.load("buildings", write_footprints(tmp_path / "a.gpkg", 1))
    twin.load("points", write_scan(tmp_path / "a.las", x, y, z, np.where(classes == 6, 1, 2)))
    twin.build()
    assert len(rows(twin, "FROM objects")) == 1
    laspy.create().write(tmp_path / "empty.las")
    twin.load("points", tmp_path / "empty.las", replace=True)
    assert "the scans hold no points" in repr(twin.build())
    assert rows(twin, "FROM objects") == []
    assert twin.status().next_command is None


def test_an_export_or_a_query_says_that_its_table_is_stale(town, tmp_path):
    assert not town.export("record_flags", tmp_path / "flags.csv").notes
    town.load("records", write_text(tmp_path / "new.csv", "id,floors\n0999100000000001,17\n"))
    assert "record_flags is older" in repr(town.export("record_flags", tmp_path / "flags.csv"))
    assert not town.export("objects", tmp_path / "objects.csv").notes
    assert "floor_predictions is older" in repr(town.export("buildings", tmp_path / "a.city.json"))
    assert "building_floors is older" in run("sql", town.path, "FROM dry_floors(12)").stderr


def test_a_stray_point_adds_one_cell_and_not_all_between(twin, tmp_path):
    points = [np.append(values, 0) for values in scene({})]
    twin.load("points", write_scan(tmp_path / "a.las", *points))
    with connect_read_only(twin.path) as con:
        assert len(scan_cells(con)) == 2
