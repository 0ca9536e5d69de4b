"""Every page on the demo. Servers and tabs are slow to start, so the tests share one of each."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import duckdb
import pytest
from playwright.sync_api import expect

import citytwin
from tests.dashboard.driving import PATIENCE, Server, Visit
from tests.dashboard.street import MARKUP as ADDRESS
from tests.files import rows, write_text

MARKUP = "@@=<img src=x.png> **b** [a](b) $& :red[c]"


@pytest.fixture(scope="module")
def demo_tab(browser, demo_folder, tmp_path_factory):
    path = shutil.copy(demo_folder / "town.duckdb", tmp_path_factory.mktemp("marked"))
    with duckdb.connect(path) as con:
        con.execute("UPDATE buildings SET address = ?", [ADDRESS])
        con.execute("UPDATE spaces SET long_name = ?", [MARKUP])
    with Server(path) as server, Visit(browser, server) as tab:
        tab.open("")
        yield tab


@pytest.fixture
def tab(demo_tab):
    yield demo_tab
    assert demo_tab.errors == demo_tab.foreign == []
    assert len(demo_tab.requests) > 10  # so they were being watched
    assert not [url for url in demo_tab.requests if "x.png" in url or "loaded.png" in url]


def test_overview_model_and_objects_are_drawn(tab):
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


def test_markup_in_a_rooms_name_is_text(tab):
    tab.go("Rooms")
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


def test_a_click_selects_a_building_and_markup_in_its_address_is_text(tab):
    page = tab.page
    tab.go("Floors")
    assert ADDRESS in tab.point_at_map()
    tab.click_map()
    expect(page.locator(".heading")).to_have_text(ADDRESS)
    expect(page.locator(".muted").first).to_contain_text(page.url.split("building=")[1])
    expect(page.locator(".st-key-side_view .legend")).to_contain_text("buildingground")
    expect(page.get_by_text("Floors before rounding")).to_be_visible()


def test_decisions_outlast_a_build_and_a_kill(tab, browser, tmp_path):
    """It ends the server, so it comes last."""
    ada, page, path = tab, tab.page, tab.server.path
    worst = "SELECT building_id, flag_id FROM record_flags ORDER BY score DESC, flag_id LIMIT 2"
    (first, its_flag), (_, another) = rows(citytwin.open(path), worst)
    held, let_go = Event(), Event()

    def stall(label, _):
        if label == "Building record_flags":
            held.set()
            let_go.wait(PATIENCE)

    with Visit(browser, tab.server, maps=False) as ben, ThreadPoolExecutor() as background:
        ben.open(f"review?flag={another}")
        ben.page.get_by_label("Your name").fill("Ben")
        ada.go("Review")
        assert ADDRESS in page.locator(".st-key-queue").inner_text().replace("\u2060", "")
        assert page.get_by_test_id("stMain").locator("a, img, .katex").count() == 0
        ada.fill("Floors", "7")
        page.get_by_label("Your name").fill("Ada")
        page.get_by_label("Note", exact=True).fill("Counted from the street")

        town = citytwin.open(path, stall)
        town.load("records", write_text(tmp_path / "more.csv", f"id,address\n{first},1 New Road"))
        build = background.submit(town.build, "floors")
        assert held.wait(10 * PATIENCE)
        expect(page.get_by_text("The warehouse is being updated")).to_be_visible()
        page.get_by_role("button", name="Correct it to 7").click()
        ben.page.get_by_role("button", name="Needs a visit").click()
        expect(page.get_by_text(f"Saved. {ADDRESS}: corrected to 7.")).to_be_visible()
        expect(ben.page.get_by_text(f"Saved. {ADDRESS}: needs a visit.")).to_be_visible()
        let_go.set()
        assert "floor_predictions" in build.result().steps
        expect(page.get_by_text(re.compile(r"2 of \d+ flags handled"))).to_be_visible()
        expect(page.get_by_text("The warehouse is being updated")).to_be_hidden()

        ada.choose("Status", "Corrected")
        expect(page.locator(".heading")).to_have_text("1 New Road")
        expect(page.get_by_role("cell", name="Counted from the street")).to_be_visible()
        page.get_by_role("button", name="Corrections").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV file").click()
        assert first in download.value.path().read_text()

        ben.page.get_by_role("button", name="Undo").last.click()
        ben.page.get_by_text("the decision is undone").wait_for()
        tab.server.kill()
    assert ben.errors == ben.foreign == []
    assert rows(town, "SELECT reviewer, flag_id, decision FROM reviews ORDER BY 1, decided_at") == [
        ("Ada", its_flag, "correct"),
        ("Ben", another, "visit"),
        ("Ben", another, "undo"),
    ]
