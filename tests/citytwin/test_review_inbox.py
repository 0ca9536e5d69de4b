"""Decisions while the file is held, with real processes, some of which are killed."""

import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

import citytwin
from tests.citytwin import test_reviews
from tests.citytwin.test_reviews import built, footprints, register, statuses
from tests.files import column, rows
from warehouse import inbox
from warehouse.connection import Busy, connect_read_only
from warehouse.writer_intent import writer_waiting

first_month, flagged = test_reviews.first_month, test_reviews.flagged  # fixtures

STALLED_BUILD = """
import sys, citytwin
def stall(label, share):
    if label == "Building record_flags":
        print(flush=True), input()
citytwin.open(sys.argv[1], stall).build("floors", force=True)
"""
CLIENT = "import sys, duckdb; c = duckdb.connect(sys.argv[1]); print(flush=True); input()"
REVIEWER = """
import sys, itertools, citytwin
for n in itertools.count():
    print(citytwin.open(sys.argv[1]).review(sys.argv[2], "visit", seen={}).review_id, flush=True)
"""


@contextmanager
def process(script, *arguments):
    command = [sys.executable, "-c", script, *arguments]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as child:
        try:
            yield child
        finally:
            child.kill()


@contextmanager
def held(path, script=CLIENT):
    with process(script, path) as holder:
        assert holder.stdout.readline() == "\n"
        yield holder


def test_two_killed_reviewers_and_a_killed_build_lose_and_double_nothing(flagged):
    with held(flagged.path, STALLED_BUILD):
        assert writer_waiting(flagged.path)
        with pytest.raises(Busy):
            citytwin.Twin(flagged.path, wait=0).status()
        with process(REVIEWER, flagged.path, "1") as a, process(REVIEWER, flagged.path, "2") as b:
            acknowledged = {each.stdout.readline().strip() for each in [a, b] * 10}
    assert not writer_waiting(flagged.path)
    shown = column(flagged, "SELECT review_id FROM reviews")
    assert len(acknowledged) == 20 and acknowledged <= set(shown)
    assert built(flagged) == {"1": "visit", "2": "visit", "3": "new", "4": "new"}
    assert column(flagged, "SELECT review_id FROM reviews") == shown
    assert len(set(shown)) == len(shown) and inbox.waiting(flagged.path) == []


def test_a_decision_during_a_build_is_about_the_flag_before_it(flagged):
    register(flagged, 2, 1, 1, 1)

    def decide(label, _):
        if label == "Building record_flags":
            assert not flagged.review("1", "confirm").checked

    citytwin.open(flagged.path, decide).build("floors")
    assert inbox.waiting(flagged.path) == []
    assert column(flagged, "SELECT recorded_floors FROM reviews") == [1]
    assert statuses(flagged)["1"] == "reopened"


def test_a_fold_that_dies_before_it_empties_the_inbox_doubles_nothing(flagged, monkeypatch):
    monkeypatch.setattr(inbox, "remove", lambda *_: None)
    flagged.review("1", "confirm")
    flagged.fold_reviews()
    assert len(inbox.waiting(flagged.path)) == len(rows(flagged, "FROM reviews")) == 1


def test_a_mistyped_id_is_set_aside_while_a_client_holds_the_file(flagged):
    with held(flagged.path):
        assert "not checked yet" in repr(flagged.review("nope", "confirm"))
        flagged.review("2", "confirm", note="half a character: \ud83d \0")
    for _ in range(2):
        assert "Set aside: 1 decision" in repr(flagged.status())
        assert column(flagged, "SELECT flag_id FROM unmatched_reviews") == ["nope"]
        assert statuses(flagged)["2"] == "dismissed"
        flagged.fold_reviews()


def test_the_inbox_of_a_replaced_warehouse_is_neither_applied_nor_destroyed(flagged, tmp_path):
    flagged.review("1", "confirm", seen={})
    with held(flagged.path):
        flagged.review("2", "confirm")
    shutil.move(flagged.path, tmp_path / "away")
    footprints(flagged, 26.5, 26.5, 26.5, 26.5)
    register(flagged, 1, 1, 1, 1)
    assert set(built(flagged).values()) == {"new"}
    assert "Not applied: 2 decisions" in repr(flagged.status())
    shutil.move(tmp_path / "away", flagged.path)
    assert column(flagged, "SELECT building_id FROM reviewed_floors") == ["1", "2"]


def test_readers_that_always_overlap_make_way_for_a_writer(flagged):
    overlapping = """
import sys, time, pathlib
from warehouse.connection import Busy, connect_read_only
path = pathlib.Path(sys.argv[1])
con = connect_read_only(path)
print(flush=True)
try:
    while True:
        con, last = connect_read_only(path, 0), con
        last.close()
except Busy:
    con.close()
"""
    with held(flagged.path, overlapping):
        assert flagged.build("floors", force=True).steps


def test_a_reader_waits_for_the_writer_and_then_reads(flagged):
    with held(flagged.path, STALLED_BUILD) as build:
        threading.Timer(0.2, print, kwargs={"file": build.stdin, "flush": True}).start()
        with connect_read_only(flagged.path, 60) as con:
            assert con.execute("SELECT count(*) FROM runs").fetchall() == [(2,)]


def test_a_renamed_warehouse_points_to_the_decisions_that_it_left_behind(flagged, tmp_path):
    flagged.review("1", "confirm", seen={})
    renamed = citytwin.open(flagged.path.rename(tmp_path / "renamed.duckdb"))
    [stray] = renamed.status().stray_inboxes
    assert "rename it to renamed.duckdb.reviews.sqlite" in repr(renamed.status())
    stray.rename(inbox.inbox_of(renamed.path))
    assert statuses(renamed)["1"] == "dismissed"
