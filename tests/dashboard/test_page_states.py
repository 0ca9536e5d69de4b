"""What the pages say in unusual states. Streamlit runs them here, without a browser."""

import pytest
from streamlit.testing.v1 import AppTest

from citytwin.browse import shapes
from tests.files import box, rows, scene, write_scan
from transforms.buildings.review_tables import select
from warehouse.connection import transaction
from warehouse.schema import replace_table


def opened(name, twin):
    def script(name, twin):
        from importlib import import_module

        import streamlit as st

        st.session_state["waiting"] = False
        import_module(f"dashboard.views.{name}").show(twin)

    page = AppTest.from_function(script, args=(name, twin), default_timeout=90).run()
    assert not page.exception
    return page


def words(page):
    return " ".join(element.proto.body for element in page.get("html"))


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *[(name, "buildings") for name in ("overview", "floors", "review", "model")],
        ("objects", "points"),
        ("rooms", "ifc"),
    ],
)
def test_a_page_without_data_names_the_command_that_fills_it(twin, name, kind):
    with transaction(twin.path):
        pass
    assert opened(name, twin).code[0].value.startswith(f"citytwin load {twin.path} {kind} FILE")


def test_a_flag_on_a_place_without_a_building_can_be_decided(street):
    with transaction(street.path) as con:
        con.execute(f"""
            INSERT INTO known_flags BY NAME
            SELECT 'f1' AS flag_id, 'a place' AS subject, 'existence' AS topic, 2 AS score,
                'unregistered' AS kind, 'a roof with no footprint' AS reason, true AS is_raised,
                'new' AS unreviewed_status, 1 AS last_run_id, '{box(0, 20)}'::GEOMETRY AS geom
        """)
        replace_table(con, "record_flags", select("record_flags"))
    page = opened("review", street)
    assert "Seems unregistered: a roof with no footprint" in words(page)
    assert not page.number_input
    page.button(key="correct f1").click().run()
    assert "Saved. A structure of 100 m²: it should be registered." in words(page)
    corrected = rows(street, "SELECT kind, corrected_floors FROM corrections")
    assert corrected == [("unregistered", None)]


def test_a_moved_scan_is_named_and_the_flag_can_still_be_decided(street, tmp_path):
    scan = write_scan(tmp_path / "scan.las", *scene({box(): 7.5}))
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
