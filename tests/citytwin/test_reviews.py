"""Decisions, and the status of flags from one register to the next."""

import shutil

import duckdb
import pandas as pd
import pytest

from citytwin import CitytwinError, Twin
from tests.files import column, rows, run, write_footprints, write_text
from tests.warehouse.test_migrations import unpack
from transforms.buildings import record_flags
from transforms.buildings.floor_inputs import read_inputs
from warehouse.connection import SETTINGS, connect_read_only, transaction

ON_SCREEN = "FROM record_flags JOIN floor_predictions USING (building_id) ORDER BY building_id"


def register(twin, *floors, ids=("1", "2", "3", "4")):
    lines = "".join(f"{i},{n}\n" for i, n in zip(ids, floors, strict=True))
    path = write_text(twin.path.with_name("r.csv"), f"id,floors\n{lines}")
    twin.load("records", path, replace=True)


def footprints(twin, *heights, ids=("1", "2", "3", "4")):
    path = write_footprints(twin.path.with_name("a.parquet"), 4, id=ids, height=heights)
    twin.load("buildings", path, replace=True)


def statuses(twin):
    return dict(rows(twin, "SELECT building_id, status FROM record_flags"))


def built(twin, **options):
    twin.build("floors", **options)
    return statuses(twin)


@pytest.fixture(scope="module")
def first_month(tmp_path_factory):
    """Four buildings of 26.5 m, so ten floors, each recorded with one."""
    twin = Twin(tmp_path_factory.mktemp("flagged") / "first.duckdb")
    footprints(twin, 26.5, 26.5, 26.5, 26.5)
    register(twin, 1, 1, 1, 1)
    assert set(built(twin).values()) == {"new"}
    return twin.path


@pytest.fixture
def flagged(twin, first_month):
    shutil.copy(first_month, twin.path)
    return twin


def test_next_months_register_tells_what_became_of_each_flag(flagged):
    flagged.review("1", "confirm")
    flagged.review("2", "correct", floors=9)
    assert built(flagged) == {"1": "dismissed", "2": "corrected", "3": "new", "4": "new"}
    register(flagged, 2, 9, 10, 1)
    expected = {"1": "reopened", "2": "resolved", "3": "resolved", "4": "open"}
    assert built(flagged) == built(flagged) == built(flagged, force=True) == expected
    assert "went from 1 to 2" in column(flagged, "SELECT reason FROM record_flags ORDER BY 1")[-1]
    register(flagged, 10, 9, 10, 1)  # which the height bears out, against the reviewer
    assert built(flagged) == expected
    [(score, reason)] = rows(
        flagged, "SELECT score, reason FROM record_flags WHERE building_id = '1'"
    )
    assert score == 0.3 and reason.startswith("earlier: recorded 2 floors")
    register(flagged, 1, 30, 1, 1)
    assert built(flagged) == {"1": "dismissed", "2": "reopened", "3": "reopened", "4": "open"}


def test_only_a_real_change_of_height_reopens(flagged):
    for building in "123":
        flagged.review(building, "confirm")
    footprints(flagged, 27, 40, 3, 26.5)
    assert built(flagged) == {"1": "dismissed", "2": "reopened", "3": "dismissed", "4": "open"}
    assert column(flagged, "SELECT building_id FROM reviewed_floors") == ["1", "3"]


def test_a_decision_survives_another_spelling_and_another_kind(flagged):
    flagged.review("1", "confirm")
    footprints(flagged, 26.5, 26.5, 26.5, 26.5, ids=("001", "002", "003", "004"))
    flagged.load("records", write_text(flagged.path.with_name("s.csv"), "id,floors\n1,1\n1,5\n"))
    flagged.build("floors")
    query = "SELECT kind, status FROM record_flags WHERE building_id = '001'"
    assert rows(flagged, query) == [("contradictory", "dismissed")]


def test_decisions_become_labels_but_leave_the_record(flagged):
    flagged.review("2", "correct", floors=9)
    assert "floor_predictions" in flagged.status().stale_tables
    assert flagged.explain("2").prediction.recorded_floors == 1
    assert "floor_predictions" in flagged.build("floors").steps
    assert not flagged.status().stale
    assert column(flagged, "SELECT DISTINCT recorded_floors FROM floor_predictions") == [1]
    with connect_read_only(flagged.path) as con:
        assert read_inputs(con)["label"].tolist() == [1, 9, 1, 1]


def test_undo_is_a_row_and_gives_a_closed_flag_its_score_back(flagged):
    before = rows(flagged, "FROM record_flags")
    flagged.review("1", "correct", floors=9, reviewer="Zoë", note="it's 9")
    assert column(flagged, "SELECT building_id FROM record_flags ORDER BY score DESC")[-1] == "1"
    with duckdb.connect(flagged.path, read_only=True) as plain:
        query = "SELECT recorded_floors, corrected_floors, reviewer, note FROM corrections"
        assert plain.execute(query).fetchall() == [(1, 9, "Zoë", "it's 9")]
    flagged.review("1", "undo")
    assert rows(flagged, "FROM record_flags") == before
    assert column(flagged, "SELECT decision FROM reviews") == ["correct", "undo"]
    assert rows(flagged, "FROM corrections") == []


def test_a_decision_is_about_what_was_on_screen_and_shows_unfolded(flagged, tmp_path):
    seen = flagged.sql(ON_SCREEN).iloc[0]
    register(flagged, 2, 1, 1, 1)
    flagged.build("floors")
    before = flagged.path.read_bytes()
    flagged.review(seen.flag_id, "correct", floors=9, seen=seen)
    assert statuses(flagged)["1"] == "reopened"
    flagged.export("corrections", tmp_path / "c.csv")
    assert pd.read_csv(tmp_path / "c.csv")["recorded_floors"].tolist() == [1]
    assert flagged.table("reviews").count().execute() == 1
    assert flagged.path.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "floors", "message"),
    [
        (("nope", "confirm"), None, "No flag has the id nope"),
        (("1", "agree"), None, "no decision"),
        (("1", "correct"), None, "--floors 3"),
        (("1", "correct"), 2.5, "whole number"),
        (("1", "correct"), 0, "whole number"),
        (("1", "confirm"), 3, "goes with correct"),
    ],
)
def test_a_bad_decision_is_refused_and_leaves_no_file(flagged, arguments, floors, message):
    with pytest.raises(CitytwinError, match=message):
        flagged.review(*arguments, floors=floors)
    assert list(flagged.path.parent.glob("test.*")) == [flagged.path]


def test_the_command_line_records_a_decision(flagged):
    said = run("review", flagged.path, "1", "correct", "--floors", "9", "--reviewer", "Ann").stdout
    assert "building 1: correct to 9, by Ann" in said
    assert statuses(flagged)["1"] == "corrected"


def test_a_kind_without_a_building_or_floors_is_reviewed_like_the_others(flagged, monkeypatch):
    with transaction(flagged.path) as con:
        con.execute("""CREATE TABLE sheds AS SELECT 'at 5 5' AS subject, 'footprint' AS topic,
            'unregistered' AS kind, 0.5 AS score, 'a roof' AS reason, geom
            FROM buildings LIMIT 1""")
    monkeypatch.setattr(record_flags, "DOUBTS", ("floor_doubts", "sheds"))
    assert built(flagged, force=True)[None] == "new"
    [flag] = column(flagged, "SELECT flag_id FROM record_flags WHERE building_id IS NULL")
    flagged.review(flag, "correct")
    assert rows(flagged, "SELECT kind, status FROM corrections") == [("unregistered", "corrected")]
    monkeypatch.undo()
    assert built(flagged, force=True)[None] == "resolved"


@pytest.mark.parametrize("is_held", [False, True])
def test_format_1_takes_a_review_without_a_build(tmp_path, is_held):
    old = Twin(unpack("format_1.duckdb", tmp_path), wait=0)
    with duckdb.connect(old.path, read_only=True, config=dict(SETTINGS)) as holder:
        before = dict(holder.execute("SELECT flag_id, status FROM record_flags").fetchall())
        if not is_held:
            holder.close()
        flag = min(before)
        old.review(flag, "confirm")
        expected = before | {flag: "dismissed"}
        assert dict(rows(old, "SELECT flag_id, status FROM record_flags")) == expected
        assert old.status().stale
    old.fold_reviews()
    assert dict(rows(old, "SELECT flag_id, status FROM record_flags")) == expected
