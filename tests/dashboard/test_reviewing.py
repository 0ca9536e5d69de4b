"""Reviewers on a small street, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.driving import Server, Visit
from tests.dashboard.street import MARKUP
from tests.files import rows
from warehouse.connection import transaction

pytestmark = pytest.mark.xdist_group("browser")

DECISIONS = "SELECT decision, corrected_floors, reviewer FROM reviews ORDER BY decided_at"


def test_markup_in_an_address_is_text_and_a_click_on_the_map_selects(browser, street):
    with Server(street.path) as server, Visit(browser, server) as tab:
        page = tab.page
        tab.open("floors?building=b1")
        expect(page.locator(".heading")).to_have_text("1 Église Street")
        assert MARKUP in tab.point_at_map("recorded 300")
        tab.click_map()
        expect(page.locator(".heading")).to_have_text(MARKUP)
        assert page.url.endswith("building=b0")

        tab.go("Review")
        tab.press("Record is right")
        expect(page.get_by_text(f"Saved. {MARKUP}: record is right.")).to_be_visible()
        tab.press("Undo")
        expect(page.locator(".heading")).to_have_text(MARKUP)
        listed = page.locator(".st-key-queue button").first.inner_text()
        assert MARKUP in listed.replace("\u2060", "")
        assert page.get_by_test_id("stMain").locator("a, img, .katex").count() == 0
    assert not [url for url in tab.requests if "loaded.png" in url]
    assert tab.errors == tab.foreign == []


def test_two_reviewers_go_on_during_a_build_and_a_kill_loses_nothing(browser, street):
    with (
        Server(street.path) as server,
        Visit(browser, server, maps=False) as ada,
        Visit(browser, server, maps=False) as ben,
    ):
        for name, tab in (("Ada", ada), ("Ben", ben)):
            tab.open("review")
            tab.fill("Your name", name)
        ben.press("2 Église Street")
        with transaction(street.path):  # as a build holds it
            expect(ada.page.get_by_text("The warehouse is being updated")).to_be_visible()
            ada.press("Correct it to 2")
            ben.press("Needs a visit")
            expect(ada.page.locator(".heading")).to_have_text("1 Église Street")
        expect(ada.page.get_by_text("2 of 3 flags handled")).to_be_visible()
        expect(ada.page.get_by_text("The warehouse is being updated")).to_be_hidden()
        ada.page.get_by_role("button", name="Record is right").click()
        ada.page.get_by_text("Saved. 1 Église Street").wait_for()
        server.kill()
    expected = [("correct", 2, "Ada"), ("visit", None, "Ben"), ("confirm", None, "Ada")]
    assert rows(street, DECISIONS) == expected
    assert ada.errors + ben.errors + ada.foreign + ben.foreign == []
