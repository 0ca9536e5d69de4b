"""What the pages say in unusual states. Streamlit runs them here, without a browser."""

import json
import sys

import pytest
from streamlit.testing.v1 import AppTest

from citytwin.browse import shapes
from citytwin.browse.city import read_city
from tests.files import box, column, rows, scene, write_scan, write_text
from warehouse.connection import transaction


@pytest.fixture(autouse=True)
def own_main(monkeypatch):
    """Streamlit makes its script __main__, which processes of later tests would then run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


def opened(name, twin, **link):
    def script(name, twin):
        from importlib import import_module

        import streamlit as st

        st.session_state["waiting"] = False
        import_module(f"dashboard.views.{name}").show(twin)

    page = AppTest.from_function(script, args=(name, twin), default_timeout=90)
    page.query_params.update(link)
    assert not page.run().exception
    return page


def press(page, label):
    next(button for button in page.button if button.label.startswith(label)).click().run()
    assert not page.exception


def words(page):
    return " ".join(element.proto.body for element in page.get("html"))


def test_a_page_without_data_names_the_command_that_fills_it(twin):
    with transaction(twin.path):
        pass
    kinds = dict.fromkeys(("overview", "floors", "review", "model"), "buildings")
    for name, kind in (kinds | {"objects": "points", "rooms": "ifc"}).items():
        assert opened(name, twin).code[0].value.startswith(f"citytwin load {twin.path} {kind} FILE")


def test_objects_are_cut_anew_and_laid_over_their_cad_model(town):
    page = opened("objects", town)
    page.get("button_group")[1].set_value("CAD model").run()
    assert any(": a match" in caption.value for caption in page.caption)
    page.select_slider[0].set_value(0.0).run()
    [(count,)] = rows(town, "SELECT count(*) FROM objects")
    assert f"Groups</small><b>{count}</b>" in words(page)


def test_each_kind_has_its_own_evidence_and_answer(town):
    expected = {
        "demolished": ("Recorded as built", "It is gone"),
        "net_area": ("Recorded net area", "The area is wrong"),
        "storeys": ("IFC model</small>", "Correct it to"),
        "unregistered": ("A structure of", "It should be registered"),
    }
    flags = dict(rows(town, "SELECT kind, min(flag_id) FROM record_flags GROUP BY kind"))
    for kind, (fact, answer) in expected.items():
        page = opened("review", town, flag=flags[kind])
        button = page.button(key=f"correct {flags[kind]}")
        assert fact in words(page) and button.label.startswith(answer)
    button.click().run()
    corrected = rows(town, "SELECT kind, building_id, corrected_floors FROM corrections")
    assert corrected == [("unregistered", None, None)]


def test_a_count_is_stored_as_typed_or_not_at_all(street):
    page = opened("review", street)
    for typed in (0.0, 2.5, 250.0, None):
        page.number_input[0].set_value(typed)
        press(page, "Correct it")
        assert "Not saved. Give the floors as a whole number" in words(page)
    page.number_input[0].set_value(7.0)
    press(page, "Correct it")
    assert rows(street, "SELECT building_id, corrected_floors FROM reviews") == [("b0", 7)]


def test_a_colleagues_decision_is_overruled_in_words_and_not_undone_unseen(street):
    ada, ben = opened("review", street), opened("review", street)
    ada.text_input(key="reviewer").set_value("Ada")
    ben.text_input(key="reviewer").set_value("Ben")
    press(ada, "Needs a visit")
    press(ben, "Record is right")
    assert "record is right. This overrules Ada." in words(ben)
    press(ada, "Undo")
    assert "Not saved. Ben has decided" in words(ada)
    press(ben, "Undo")
    assert column(street, "SELECT decision FROM reviews") == ["visit", "confirm", "undo"]


def test_review_says_that_a_link_is_dead_and_that_a_register_is_not_built(street, tmp_path):
    assert "older than" not in words(opened("review", street))
    street.load("records", write_text(tmp_path / "r.csv", "id,floors\nb1,2\n"))
    said = words(opened("review", street, flag="nope"))
    assert "No flag has the id nope" in said and "older than the latest files" in said


def test_a_moved_scan_is_named_and_the_flag_can_still_be_decided(street, tmp_path):
    scan = write_scan(tmp_path / "scan.las", *scene({box(): 7.5}), crs=None)
    street.load("points", scan, crs="local", link=True)
    scan.unlink()
    page = opened("review", street)
    assert "scan.las" in words(page) and "Floors before rounding" in words(page)
    assert "Correct it to 2" in [button.label for button in page.button]


def test_a_large_city_is_shown_as_squares_and_then_as_an_area(street, monkeypatch):
    monkeypatch.setattr(shapes, "MOST_BUILDINGS", 5)
    monkeypatch.setattr(shapes, "AREA_BUILDINGS", 3)
    page = opened("floors", street)
    assert page.get("deck_gl_json_chart")[0].proto.json.count('"place"') == 5
    page.text_input(key="search").set_value("b7").run()
    assert page.get("deck_gl_json_chart")[0].proto.json.count('"#b') == 3


def test_every_colouring_is_drawn_with_its_legend(town):
    page = opened("floors", town)
    for colouring in read_city(town).colourings:
        page.selectbox[0].set_value(colouring.name).run()
        blocks = json.loads(page.get("deck_gl_json_chart")[0].proto.json)["layers"][0]["data"]
        assert len({block["class"] for block in blocks}) > 1, colouring.name
        assert f"<b>{colouring.scale.title}</b>" in words(page)
