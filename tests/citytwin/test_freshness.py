"""A build runs the steps whose inputs changed, and no others."""

import duckdb

from tests.files import rows, write_text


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
