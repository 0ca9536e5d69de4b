"""Explaining a prediction, and carrying a model to another town."""

import json
import shutil

import pytest
from typer.testing import CliRunner

from citytwin import CitytwinError, Twin
from citytwin.cli import app
from tests.files import box, column, rows, write_footprints, write_text


def printed_by(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.fixture(scope="module")
def by_year(tmp_path_factory, demo_folder):
    """Houses of one height, whose year tells their floors; and what their build said."""
    folder = tmp_path_factory.mktemp("by_year")
    columns = {"height": [12.0] * 300, "year": [1900, 2000] * 150, "floors": [3, 4] * 150}
    twin = Twin(folder / "by_year.duckdb")
    twin.load("buildings", write_footprints(folder / "a.parquet", 300, **columns))
    Twin(shutil.copy(demo_folder / "town.duckdb", folder)).save_model(folder / "m.json")
    twin.load("model", folder / "m.json")
    return twin, str(twin.build())


def test_a_town_with_enough_records_trains_its_own_model(by_year):
    twin, said = by_year
    assert "m.json is not used" in said
    assert column(twin, "SELECT DISTINCT method FROM floor_predictions") == ["boosting"]


def test_an_explanation_adds_up_and_names_alike_buildings_with_records(town):
    [(building, exact)] = rows(
        town,
        "SELECT building_id, floors_exact FROM floor_predictions WHERE floors = 3 LIMIT 1",
    )
    why = town.explain(building.lstrip("0"))
    assert why.start + why.effects["floors"].sum() == pytest.approx(exact)
    assert building not in set(why.alike["building_id"])
    assert why.alike["recorded_floors"].median() == 3
    assert f"{building}: predicted 3" in printed_by("explain", town.path, building)


def test_the_feature_that_decides_heads_the_explanation(by_year):
    old, new = (by_year[0].explain(building).effects.iloc[0] for building in ("b100", "b101"))
    assert (old.feature, new.feature) == ("year", "year")
    assert new.floors - old.floors == pytest.approx(1, abs=0.2)


def test_explain_says_why_it_cannot(twin, tmp_path):
    twin.load("buildings", write_footprints(tmp_path / "a.parquet", 2, height=[5.3, None]))
    with pytest.raises(CitytwinError, match="citytwin build"):
        twin.explain("b0")
    twin.build()
    assert twin.explain("b0").start == 2
    for building, message in (("b1", "no height"), ("b2", "No building has the id")):
        with pytest.raises(CitytwinError, match=message):
            twin.explain(building)
    with pytest.raises(CitytwinError, match="no trained model"):
        twin.save_model(tmp_path / "m.json")


def test_a_saved_model_predicts_the_same_in_a_town_without_records(town, tmp_path):
    unrecorded = "SELECT building_id, floors, floors_exact FROM floor_predictions"
    before = rows(town, f"{unrecorded} WHERE recorded_floors IS NULL")
    printed_by("save-model", town.path, tmp_path / "m.json")
    town.load("model", tmp_path / "m.json")
    town.load("records", write_text(tmp_path / "r.csv", "id,floors\n0,1\n"), replace=True)
    town.build()
    assert set(before) < set(rows(town, unrecorded))
    methods = "SELECT DISTINCT method FROM floor_predictions WHERE rule_floors IS NOT NULL"
    assert column(town, methods) == ["loaded boosting"]


def test_missing_features_and_buildings_out_of_range_are_reported(town, twin, tmp_path):
    town.save_model(tmp_path / "m.json")
    twin.load("model", tmp_path / "m.json")
    twin.load(
        "buildings", write_footprints(tmp_path / "a.parquet", [box(), box(50)], height=[9, 150])
    )
    assert "missing here: " in (report := str(twin.build()))
    assert "year" in report
    assert column(twin, "SELECT out_of_range FROM floor_predictions") == [None, "height_p70"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: saved["models"][0]["definition"].update(trees="tree"), "was changed"),
        (lambda saved: saved.update(version=99), "newer citytwin"),
        (lambda saved: saved.clear(), "some other JSON"),
    ],
)
def test_a_damaged_model_is_refused(town, tmp_path, change, message):
    town.save_model(tmp_path / "m.json")
    saved = json.loads((tmp_path / "m.json").read_text())
    change(saved)
    with pytest.raises(CitytwinError, match=message):
        town.load("model", write_text(tmp_path / "m.json", json.dumps(saved)))


def test_a_model_from_a_town_without_heights_leaves_the_rule_to_those_with_one(twin, tmp_path):
    twin.load("buildings", write_footprints(tmp_path / "a.parquet", 60, floors=[2] * 60))
    twin.build()
    twin.save_model(tmp_path / "m.json")
    twin.load("buildings", write_footprints(tmp_path / "a.parquet", 2, height=[26.5, None]))
    twin.load("model", tmp_path / "m.json")
    twin.build()
    assert rows(twin, "SELECT floors, method FROM floor_predictions") == [
        (10, "height rule"),
        (2, "loaded boosting without height"),
    ]
