"""Predictions, flags and what-if queries, through the warehouse."""

import numpy as np
import pandas as pd
import pytest

from citytwin import CitytwinError, Twin
from tests.files import box, column, rows, scene, write_footprints, write_scan, write_text

FLAGS = "SELECT * EXCLUDE status FROM record_flags"  # which turns from new to open
PREDICTIONS = "FROM floor_predictions ORDER BY building_id"


def build(twin, tmp_path, count, feature=(), **columns):
    twin.load(
        "buildings", write_footprints(tmp_path / "a.parquet", count, **columns), feature=feature
    )
    twin.build()


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    """Too few records to fit anything."""
    folder = tmp_path_factory.mktemp("few")
    twin = Twin(folder / "few.duckdb")
    twin.load("records", write_text(folder / "r.csv", "id,floors\nb5,-2\nb6,3\nb7,2\nb7,2\n"))
    heights = [1.0, 26.5, None, 31.2, 120, None, None, None]
    floors = [None, None, None, 1, 1, None, 5, 2]
    uses = [None, None, None, "residential", "industrial", None, None, None]
    build(twin, folder, 8, height=heights, floors=floors, use=uses)
    return twin


def test_without_records_the_rule_is_used_and_without_a_height_nothing(few):
    assert rows(few, f"SELECT floors, method {PREDICTIONS} LIMIT 3") == [
        (1, "height rule"),
        (10, "height rule"),
        (None, "none"),
    ]
    assert rows(few, "SELECT predict_floors('b1'), predict_floors('b2')") == [(10, None)]


def test_a_few_records_fit_the_storey_height(twin, tmp_path):
    floors = [1, 2, 3, 4] * 4
    build(twin, tmp_path, 17, height=[4.0 * n for n in floors] + [40], floors=[*floors, None])
    assert rows(twin, f"SELECT floors, method {PREDICTIONS} DESC")[0] == (2, "fitted height rule")
    assert column(twin, "SELECT floors FROM floor_predictions WHERE recorded_floors IS NULL") == [
        10
    ]


def test_a_column_predicts_only_when_named_as_a_feature(twin, tmp_path):
    floors = np.random.default_rng(0).integers(1, 4, 120)
    columns = {"floors": floors, "style": np.array(["", "cottage", "villa", "mansion"])[floors]}
    right = "SELECT avg((floors = recorded_floors)::INT), min(method) FROM floor_predictions"
    build(twin, tmp_path, 120, **columns)
    assert rows(twin, right)[0][0] < 0.5
    build(twin, tmp_path, 120, feature="style", **columns)
    assert rows(twin, right) == [(1, "boosting without height")]


def test_the_same_input_in_another_order_gives_the_same_output(town, demo_folder, tmp_path):
    before = rows(town, PREDICTIONS), rows(town, FLAGS)
    town.export(
        "SELECT building_id, year, use, units, geom FROM buildings ORDER BY hash(id_key)",
        tmp_path / "b.parquet",
    )
    town.load("buildings", tmp_path / "b.parquet", replace=True)
    town.build("floors")
    assert (rows(town, PREDICTIONS), rows(town, FLAGS)) == before


def test_a_changed_record_is_flagged_and_does_not_move_its_prediction(town, tmp_path):
    [(building, *before)] = rows(
        town,
        """
        SELECT building_id, floors, floors_exact, confidence FROM floor_predictions
        WHERE floors = 8 AND recorded_floors = 8 ORDER BY 1 LIMIT 1""",
    )
    register = pd.read_csv(
        column(town, "SELECT path FROM sources WHERE kind = 'records'")[0], dtype=str
    )
    register.loc[register["id"] == building.lstrip("0"), "floors"] = "1"
    register.to_csv(tmp_path / "r.csv", index=False)
    flags = set(column(town, "SELECT flag_id FROM record_flags WHERE score > 0.5"))
    town.load("records", tmp_path / "r.csv", replace=True)
    town.build("floors")
    where = f"WHERE building_id = '{building}'"
    assert rows(
        town, f"SELECT floors, floors_exact, confidence FROM floor_predictions {where}"
    ) == [tuple(before)]
    assert column(town, f"SELECT reason FROM record_flags {where}")[0].startswith(
        "recorded 1 floor, but 2"
    )
    assert flags < set(column(town, "SELECT flag_id FROM record_flags"))


def test_a_doubtful_home_outranks_a_chimney_even_with_few_records(few):
    query = "SELECT building_id, reason FROM record_flags WHERE score > 0.2 AND kind = 'unlikely'"
    [(building, reason)] = rows(few, query)
    assert building == "b3"
    assert reason.startswith("recorded 1 floor, but 31.2 m high: ")


def test_impossible_and_contradictory_records_are_flagged_without_any_height(few):
    assert rows(few, "SELECT kind, reason FROM record_flags WHERE building_id >= 'b5'") == [
        ("impossible", "recorded -2 floors, which no building has"),
        ("contradictory", "recorded 3 floors, but also as 5"),
    ]


def test_a_building_newer_than_the_scan_blames_the_measurement(twin, tmp_path):
    twin.load(
        "points",
        write_scan(tmp_path / "a.laz", *scene({box(): 5.0, box(20): 5.0}, reach=(-5, 35))),
        date="2015-06-01",
    )
    build(twin, tmp_path, 2, floors=[12, 12], year=[1990, 2020])
    first, second = rows(twin, "SELECT kind, score, reason FROM record_flags")
    assert (first[0], second[0]) == ("impossible", "doubtful_measurement")
    assert second[1] <= 0.05 and "built in 2020 and scanned in 2015" in second[2]


def test_predict_floors_repeats_the_stored_predictions(town):
    query = """
        SELECT count(*) FROM building_features AS f JOIN floor_predictions USING (building_id)
        WHERE predict_floors(f) IS DISTINCT FROM floors OR predict_floors(building_id) <> floors
    """
    assert column(town, query) == [0]


def test_predict_floors_answers_what_if(town):
    added = """
        SELECT median(predict_floors(building_id, {'height_p70': height_p70 + 6})
            - predict_floors(building_id))
        FROM building_features WHERE use_class = 'residential'
    """
    assert column(town, added) == [2]
    new = """SELECT predict_floors({'height': 30, 'area': 338}),
        predict_floors('none'), predict_floors(NULL)"""
    assert rows(town, new) == [(pytest.approx(10, abs=1), None, None)]
    with pytest.raises(CitytwinError, match=r"^predict_floors knows no hieght"):
        town.sql("SELECT predict_floors({'hieght': 9})")
