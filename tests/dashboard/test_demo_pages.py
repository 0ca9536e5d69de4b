"""Every page on the demo, in one tab of a browser."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest
from playwright.sync_api import expect

import citytwin
from tests.dashboard.driving import Server, Visit
from tests.files import rows, write_text

pytestmark = pytest.mark.xdist_group("browser")

MARKUP = "@@=<img src=x.png> **b** [a](b) $& :red[c]"


@pytest.fixture(scope="module")
def demo_tab(browser, demo_folder, tmp_path_factory):
    path = shutil.copy(demo_folder / "town.duckdb", tmp_path_factory.mktemp("marked"))
    with duckdb.connect(path) as con:
        con.execute("UPDATE spaces SET long_name = ?", [MARKUP])
        con.execute("UPDATE space_functions SET function = ?", [MARKUP])
    with Server(path) as server, Visit(browser, server) as tab:
        tab.open("")
        yield tab


@pytest.fixture
def tab(demo_tab):
    yield demo_tab
    assert demo_tab.errors == demo_tab.foreign == []
    assert len(demo_tab.requests) > 10  # so they were being watched
    assert not [url for url in demo_tab.requests if "x.png" in url]


def test_overview_model_and_objects_are_drawn_and_answer_clicks(tab):
    page = tab.page
    tab.go("Overview")
    [(count,)] = rows(citytwin.open(tab.server.path), "SELECT count(*) FROM buildings")
    expect(page.get_by_test_id("stMetric").first).to_have_text(f"Buildings{count}")

    tab.go("Model")
    tab.drawn()
    expect(page.locator(".vega-embed .marks")).to_have_count(4)
    expect(page.get_by_text(re.compile("evaluate .* floors --study ablation"))).to_be_visible()

    tab.go("Objects")
    tab.drawn()
    expect(page.get_by_alt_text("Dissimilarity matrix")).to_be_visible()
    tab.after(page.get_by_text("CAD model", exact=True).click)
    expect(page.get_by_text(re.compile("They differ by .*: a match"))).to_be_visible()
    facts = page.locator(".facts").text_content()
    page.get_by_role("slider").press("End")
    expect(page.locator(".facts")).not_to_have_text(facts)


def test_markup_in_a_rooms_name_is_text(tab):
    tab.go("Rooms")
    tab.after(tab.page.get_by_text("Function", exact=True).click)
    expect(tab.page.locator(".legend")).to_have_text(MARKUP)
    expect(tab.page.get_by_test_id("stDataFrame").first).to_contain_text(MARKUP)
    assert MARKUP[2:] in tab.point_at_map()


def test_the_console_shows_markup_as_text_and_downloads_the_result(tab):
    page = tab.page
    tab.go("SQL")
    query = page.get_by_role("textbox", name="Query")
    query.fill(f"SELECT '{MARKUP}' AS \"{MARKUP}\", ST_MakeEnvelope(0, 0, 9, 9) AS geom")
    tab.press("Run")
    cells = page.locator(".st-key-sql-rows").get_by_role("gridcell", include_hidden=True)
    expect(cells.first).to_have_text(MARKUP)
    assert MARKUP[2:] in tab.point_at_map()
    page.get_by_text("CSV", exact=True).click()
    with page.expect_download() as download:
        page.get_by_test_id("stDownloadButton").get_by_role("button").click()
    assert download.value.path().read_text().splitlines()[1].startswith(f"'{MARKUP},")

    query.fill(f"SELECT error('{MARKUP}')")
    tab.press("Run")
    expect(page.locator(".st-key-sql-error")).to_contain_text(MARKUP)


def test_a_decision_is_still_there_after_a_rebuild(tab, tmp_path):
    page, town = tab.page, citytwin.open(tab.server.path)
    [(building, address)] = rows(
        town,
        """SELECT building_id, address FROM record_flags JOIN buildings USING (building_id)
        WHERE kind = 'impossible' ORDER BY score DESC, flag_id LIMIT 1""",
    )
    tab.go("Floors")
    tab.fill("Search", building.lstrip("0"))
    expect(page.locator(".heading")).to_have_text(address)
    expect(page.locator(".st-key-side_view .legend")).to_contain_text("buildingground")
    expect(page.get_by_text("Floors before rounding")).to_be_visible()
    tab.drawn()

    tab.after(page.get_by_role("link", name="Review it").first.click)
    tab.fill("Your name", "Ada")
    tab.fill("Floors", "7")
    page.get_by_label("Note", exact=True).fill("Counted from the street")
    page.get_by_role("button", name="Correct it to 7").click()
    expect(page.get_by_text(f"Saved. {address}: corrected to 7.")).to_be_visible()
    page.get_by_role("button", name="Corrections").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV file").click()
    assert building in download.value.path().read_text()
    page.keyboard.press("Escape")

    register = write_text(tmp_path / "more.csv", "id,floors\n0999100000000001,2\n")
    with ThreadPoolExecutor() as background:  # browsing must not make these fail
        work = background.submit(lambda: (town.load("records", register), town.build("floors")))
        tab.go("Overview")
        assert "floor_predictions" in work.result()[1].steps
    decisions = "SELECT decision, corrected_floors, reviewer, note FROM reviews"
    assert rows(town, decisions) == [("correct", 7, "Ada", "Counted from the street")]
    tab.go("Review")
    tab.choose("Status", "Corrected")
    expect(page.locator(".heading")).to_have_text(address)
    expect(page.get_by_role("cell", name="Counted from the street")).to_be_visible()
