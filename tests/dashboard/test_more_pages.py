"""Model, Objects, Rooms and SQL, in a browser."""

import re

import duckdb
import pytest
from playwright.sync_api import expect

from tests.dashboard.driving import Server

MARKUP = "@@=<img src=x.png> **b** [a](b) $& :red[c]"


@pytest.fixture(scope="module")
def server(demo_folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("marked") / "town.duckdb"
    path.write_bytes((demo_folder / "town.duckdb").read_bytes())
    with duckdb.connect(path) as con:
        con.execute("UPDATE spaces SET long_name = ?", [MARKUP])
        con.execute("UPDATE space_functions SET function = ?", [MARKUP])
        con.execute("UPDATE space_cluster_profiles SET names = [{name: ?, rooms: size}]", [MARKUP])
    server = Server(path)
    yield server
    server.kill()


def run(page, query):
    page.get_by_role("textbox", name="Query").fill(query)
    page.get_by_role("button", name="Run").click()


def tooltip_of(page, chart):
    """Move over the middle of a map until something is under the pointer."""
    canvas, tooltip = chart.locator("canvas").first, chart.locator(".deck-tooltip")
    canvas.scroll_into_view_if_needed()
    for attempt in range(200):
        box = canvas.bounding_box()
        shift = attempt % 5 * 9
        page.mouse.move(box["x"] + box["width"] / 2 + shift, box["y"] + box["height"] / 2 + shift)
        page.wait_for_timeout(300)
        if tooltip.is_visible():
            break
    return tooltip


def test_model_objects_and_rooms_are_drawn_and_answer_clicks(server, visit):
    tab = visit(server, "model")
    page = tab.page
    expect(page.get_by_text("Out-of-fold agreement with the records")).to_be_visible()
    expect(page.get_by_text(re.compile("evaluate .* floors --study ablation"))).to_be_visible()
    expect(page.locator(".vega-embed .marks")).to_have_count(4)

    tab.go("Objects")
    expect(page.get_by_alt_text("Dissimilarity matrix")).to_be_visible()
    page.get_by_text("CAD model", exact=True).click()
    expect(page.get_by_text(re.compile("They differ by .* a match"))).to_be_visible()
    facts = page.locator(".facts").text_content()
    page.get_by_role("slider").press("End")
    expect(page.locator(".facts")).not_to_have_text(facts)

    tab.go("Rooms")
    page.get_by_text("Function", exact=True).click()
    expect(page.locator(".legend")).to_have_text(MARKUP)
    expect(page.get_by_test_id("stDataFrame").first).to_contain_text(MARKUP)
    expect(tooltip_of(page, page.get_by_test_id("stDeckGlJsonChart"))).to_contain_text(MARKUP[2:])
    assert not [url for url in tab.requests if "x.png" in url]


def test_the_console_shows_markup_as_text_and_downloads_the_result(server, visit):
    tab = visit(server, "sql")
    page = tab.page
    run(page, f"SELECT '{MARKUP}' AS \"{MARKUP}\", ST_MakeEnvelope(0, 0, 9, 9) AS geom")
    expect(
        page.locator(".st-key-sql-rows").get_by_role("gridcell", include_hidden=True).first
    ).to_have_text(MARKUP)
    expect(tooltip_of(page, page.get_by_test_id("stDeckGlJsonChart"))).to_contain_text(MARKUP[2:])
    page.get_by_text("CSV", exact=True).click()
    with page.expect_download() as download:
        page.get_by_test_id("stDownloadButton").get_by_role("button").click()
    assert download.value.path().read_text().splitlines()[1].startswith(f"'{MARKUP},")

    run(page, f"SELECT error('{MARKUP}')")
    expect(page.locator(".st-key-sql-error")).to_contain_text(MARKUP)
    assert not [url for url in tab.requests if "x.png" in url]
