import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import citytwin
from citytwin.cli import app
from citytwin.evaluate import evaluate_floors
from ml.floors import model
from ml.floors.study import tuning
from tests.files import box, column, rows, write_footprints, write_text
from transforms.buildings.evaluation import studies
from warehouse.connection import transaction
from warehouse.errors import CitytwinError
from warehouse.messages import no_progress


def build_town(twin, folder, count, **columns):
    """Rows of ten houses, 1 km apart, of 1, 2, 3, 4 and 8 floors of 3.5 m. Ids are 001, 002..."""
    floors = [(1, 2, 3, 4, 8)[i % 5] for i in range(count)]
    shapes = [box(i // 10 * 1000 + i % 10 * 20, width=8 + i % 3) for i in range(count)]
    ids = [f"{i + 1:03}" for i in range(count)]
    columns = {"id": ids, "floors": floors, "height": [3.5 * n for n in floors]} | columns
    twin.load("buildings", write_footprints(folder / "houses.parquet", shapes, **columns))
    twin.build()


@pytest.fixture(scope="module", autouse=True)
def few_trees():
    """Hundreds of models are trained here, and the height alone tells these houses' floors."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(model.SETTINGS, "num_iterations", 3)
        yield


@pytest.fixture(scope="module")
def built(tmp_path_factory, few_trees):
    folder = tmp_path_factory.mktemp("evaluate")
    build_town(citytwin.open(folder / "rows.duckdb"), folder, 100)
    return folder / "rows.duckdb"


@pytest.fixture
def houses(built, tmp_path):
    return citytwin.open(shutil.copy(built, tmp_path))


@pytest.fixture(scope="module")
def con(built, tmp_path_factory):
    """One connection for the many ways to call it: each new one loads the spatial extension."""
    with transaction(Path(shutil.copy(built, tmp_path_factory.mktemp("shared")))) as con:
        yield con


def test_the_default_holds_out_whole_districts_and_scores_the_rules_too(houses):
    report = houses.evaluate("floors")
    # At 2.65 m a floor, 1, 2, 3, 4 and 8 floors come out as 1, 3, 4, 5 and 11.
    assert report.scores[["band", "model", "buildings", "mae", "accuracy"]].values.tolist() == [
        ["1-5", "citytwin", 80, 0, 1],
        ["1-5", "fitted rule", 80, 0, 1],
        ["1-5", "2.65 m rule", 80, 0.75, 0.25],
        ["6+", "citytwin", 20, 0, 1],
        ["6+", "fitted rule", 20, 0, 1],
        ["6+", "2.65 m rule", 20, 3, 0],
    ]
    assert "100 records in 5 folds of 20 to 20, made of 1,000 m blocks" in repr(report)
    folds = "SELECT count(DISTINCT fold) FROM floor_held_out GROUP BY (building_id::INT - 1) // 10"
    assert column(houses, folds) == [1] * 10
    assert all(column(houses, f"SELECT count(*) > 0 FROM {name}")[0] for name in report.tables)


def test_the_command_prints_its_scores_and_another_protocol_leaves_them(houses):
    printed = CliRunner().invoke(app, ["evaluate", str(houses.path), "floors"]).stdout
    assert "protocol 'districts'" in printed
    assert "2.65 m rule 80 25.0% 0.75 0.87 1" in " ".join(printed.split())
    assert "Stored in floor_scores, floor_held_out" in printed
    for _ in range(2):
        houses.evaluate("floors", protocol="paper")
    counts = "SELECT protocol, count(*) FROM {} GROUP BY 1 ORDER BY 1"
    assert rows(houses, counts.format("floor_held_out")) == [("districts", 100), ("paper", 20)]
    assert rows(houses, counts.format("floor_evaluations")) == [("districts", 1), ("paper", 1)]


@pytest.mark.parametrize("name", ["folds.csv", "folds.xlsx", "folds.parquet"])
def test_given_folds_select_the_rows_and_unmatched_ones_are_counted(con, tmp_path, name):
    given = pd.DataFrame({"ID": [*range(1, 31), 777], "Fold": ["west"] * 10 + ["east"] * 21})
    write = {"csv": given.to_csv, "xlsx": given.to_excel, "parquet": given.to_parquet}
    write[name.partition(".")[2]](tmp_path / name, index=False)
    assert "1 row with no such building" in repr(
        evaluate_floors(con, no_progress, folds=tmp_path / name)
    )
    held_out = "SELECT fold, count(*), min(building_id) FROM floor_held_out GROUP BY 1 ORDER BY 1"
    assert con.sql(held_out).fetchall() == [("east", 20, "011"), ("west", 10, "001")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,part\n1,1\n", "has the columns id, part"),
        ("name,fold\n1,1\n", "names the id column. --folds takes"),
        ("id,fold\n1,1\n001,2\n", "puts 001 in two folds"),
        ("id,fold\n", "there are 0. Check the ids"),
        ("id,fold\nx,1\n1,2\n", "there are 1. Check the ids"),
        ("id,fold\n" + "".join(f"{i},1\n" for i in range(40)), "in one fold"),
    ],
    ids=["no fold", "no id", "twice", "empty", "unmatched", "one fold"],
)
def test_a_wrong_folds_file_says_what_to_fix(con, tmp_path, text, message):
    with pytest.raises(CitytwinError, match=message):
        evaluate_floors(con, no_progress, folds=write_text(tmp_path / "folds.csv", text))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "random"}, "Choose from: districts, paper"),
        ({"study": ["forest"]}, "'forest' is not a study"),
        ({"draws": 0}, "--draws"),
        ({"folds": "nowhere.csv"}, "nowhere.csv is not a file"),
    ],
)
def test_a_wrong_option_is_named(houses, options, message):
    with pytest.raises(CitytwinError, match=message):
        houses.evaluate("floors", **options)


def test_a_small_town_is_scored_by_use_but_is_too_small_to_study(twin, tmp_path):
    use = ["home"] * 25 + ["shed"] * 5
    path = write_footprints(
        tmp_path / "small.parquet",
        [box(1000 * i) for i in range(30)],
        use=use,
        floors=[2] * 25 + [1] * 5,
        height=[None] + [6.0] * 29,
    )
    twin.load("buildings", path, residential="home")
    twin.build()
    report = twin.evaluate("floors")
    ours = report.scores.query("model == 'citytwin'")[["scope", "buildings", "accuracy"]]
    assert ours.values.tolist() == [["homes", 24, 1], ["others", 5, 0]]
    assert "Not scored: 1 building without a height" in repr(report)
    with pytest.raises(CitytwinError, match="'models' needs 40 records"):
        twin.evaluate("floors", study=["models"])


def test_a_town_without_heights_is_scored_without_the_rules(twin, tmp_path):
    build_town(twin, tmp_path, 100, height=None)
    report = twin.evaluate("floors", study=["ablation"])
    assert set(report.scores["model"]) == {"citytwin"}
    assert "homes, no height" in repr(report)
    with pytest.raises(CitytwinError, match="no height: 100"):
        twin.evaluate("floors", protocol="paper")


def test_all_studies_fill_their_tables_and_say_what_they_left_out(houses, monkeypatch):
    monkeypatch.setattr(tuning, "GRID", {"num_iterations": (5, 10), "max_depth": (2,)})
    monkeypatch.setattr(studies, "MOST_STUDIED", 90)
    report = houses.evaluate("floors", protocol="paper", study=["all"], draws=2)
    assert "On a random 90 of the 100 records" in repr(report)
    assert "empty or constant: cadastral, LoD2, census" in repr(report)
    assert all(column(houses, f"SELECT count(*) > 0 FROM {name}")[0] for name in report.tables)
    assert column(houses, "SELECT value FROM floor_validation_curves") == [5, 10, 2]
    assert column(houses, "SELECT draw FROM floor_tuning_draws") == [0, 1, 2]
    assert column(houses, "SELECT records FROM floor_evaluations WHERE study = 'tune'") == [80]


def test_the_winner_of_tuning_is_used_from_then_on(houses, monkeypatch):
    monkeypatch.setattr(tuning, "GRID", {"num_iterations": (7,)})
    monkeypatch.setattr(tuning, "winner", lambda results: 1)
    for protocol in ("paper", "districts"):
        report = houses.evaluate("floors", protocol=protocol, study=["tune"], draws=1)
    [settings] = column(houses, "SELECT settings FROM floor_tuning")
    assert json.loads(settings) == {"num_iterations": 7}
    assert "With the settings in floor_tuning" in repr(report)
    houses.build()
    [definition] = column(houses, "SELECT definition FROM floor_models WHERE model = 0")
    assert "[num_iterations: 7]" in definition
