"""The pages in a browser. The fixture `visit` fails a test whose page asks another host."""

from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from tests.dashboard.street import MARKUP
from tests.files import box, rows, write_text
from transforms.buildings.review_tables import select
from warehouse.connection import transaction
from warehouse.schema import replace_table

DECISIONS = "SELECT decision, corrected_floors, reviewer, note FROM reviews ORDER BY decided_at"


def press(tab, name):
    tab.after(tab.page.get_by_role("button", name=name).first.click)


def fill(tab, label, value):
    tab.page.get_by_label(label, exact=True).fill(value)
    tab.after(lambda: tab.page.keyboard.press("Enter"))


def test_a_decision_on_the_demo_is_still_there_after_a_rebuild(town, serve, visit, tmp_path):
    tab = visit(serve(town.path))
    page = tab.page
    expect(page.get_by_test_id("stMetric").filter(has_text="Buildings")).to_contain_text("619")
    for title in ("Model", "Objects", "Rooms", "SQL", "Floors"):
        tab.after(page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click)
        expect(page.locator("h1")).to_have_text(title)
        assert page.url.endswith(f"/{title.lower()}")

    [(building, address)] = rows(
        town,
        """SELECT building_id, address FROM record_flags JOIN buildings USING (building_id)
        ORDER BY score DESC, flag_id LIMIT 1""",
    )
    fill(tab, "Search", building.lstrip("0"))
    expect(page.locator(".heading")).to_have_text(address)
    expect(page.locator(".st-key-side_view")).to_contain_text("scan of the building")
    expect(page.get_by_text("Floors before rounding")).to_be_visible()
    tab.after(page.get_by_role("link", name="Review it").click)
    fill(tab, "Your name", "Ada")
    fill(tab, "Floors", "7")
    page.get_by_label("Note", exact=True).fill("Counted from the street")
    press(tab, "Correct it to 7")
    expect(page.get_by_text(f"Saved. {address}: corrected to 7.")).to_be_visible()

    page.get_by_role("button", name="Corrections").click()
    for label, start in (("Excel workbook", b"PK"), ("GeoPackage", b"SQLite"), ("CSV file", b"")):
        with page.expect_download() as download:
            page.get_by_role("button", name=label).click()
        content = download.value.path().read_bytes()
        assert content.startswith(start)
    assert building.encode() in content

    register = write_text(tmp_path / "more.csv", "id,floors\n0999100000000001,2\n")
    with ThreadPoolExecutor() as background:
        work = background.submit(lambda: (town.load("records", register), town.build("floors")))
        for title in ("Overview", "Floors", "Review"):
            tab.go(title)
        work.result()
    assert rows(town, DECISIONS) == [("correct", 7, "Ada", "Counted from the street")]
    tab.open(f"floors?building={building}")
    expect(page.get_by_text("Corrected flag:")).to_be_visible()
    assert len(tab.requests) > 10


def test_markup_is_text_and_a_click_on_the_map_selects(street, serve, visit):
    tab = visit(serve(street.path), "review")
    page = tab.page
    press(tab, "Record is right")
    expect(page.get_by_text(f"Saved. {MARKUP}: the record is right.")).to_be_visible()
    press(tab, "Undo")
    expect(page.locator(".heading")).to_have_text(MARKUP)
    listed = page.locator(".st-key-queue button").first.inner_text()
    assert MARKUP in listed.replace("\u2060", "")
    assert page.get_by_test_id("stMain").locator("a, img, .katex").count() == 0

    tab.open("floors?building=b1")
    expect(page.locator(".heading")).to_have_text("1 Église Street")
    chart = page.get_by_test_id("stDeckGlJsonChart")
    area, tip = chart.bounding_box(), page.locator(".deck-tooltip")
    for step in range(600):  # b0 stands 20 m west of the middle. The map takes a while to appear.
        page.mouse.move(
            area["x"] + area["width"] / 2 - 49 + step % 2, area["y"] + area["height"] / 2 - 18
        )
        page.wait_for_timeout(100)
        if tip.count() and tip.is_visible():
            break
    assert MARKUP in tip.inner_text()
    for _ in range(90):  # a stalled browser takes a click for a long press
        page.mouse.down()
        page.mouse.up()
        page.wait_for_timeout(1000)
        if page.url.endswith("b0"):
            break
    expect(page.locator(".heading")).to_have_text(MARKUP)
    assert page.url.endswith("building=b0")
    assert not [url for url in tab.requests if "loaded.png" in url]


def test_a_flag_on_a_place_without_a_building_can_be_decided(street, serve, visit):
    with transaction(street.path) as con:
        con.execute(f"""
            INSERT INTO known_flags BY NAME
            SELECT 'f1' AS flag_id, 'a place' AS subject, 'existence' AS topic, 2 AS score,
                'unregistered' AS kind, 'a roof with no footprint' AS reason, true AS is_raised,
                'new' AS unreviewed_status, '{box(0, 20)}'::GEOMETRY AS geom
        """)
        replace_table(con, "record_flags", select("record_flags"))
    tab = visit(serve(street.path), "review")
    expect(tab.page.get_by_text("Unregistered: a roof with no footprint")).to_be_visible()
    press(tab, "The flag is right")
    assert rows(street, "SELECT kind, corrected_floors FROM corrections") == [
        ("unregistered", None)
    ]


def test_two_reviewers_go_on_during_a_build_and_a_kill_loses_nothing(street, serve, visit):
    server = serve(street.path)
    ada, ben = visit(server, "review"), visit(server, "review")
    fill(ada, "Your name", "Ada")
    fill(ben, "Your name", "Ben")
    press(ben, "2 Église Street")
    with transaction(street.path):  # as a build holds it
        expect(ada.page.get_by_text("The warehouse is being updated")).to_be_visible()
        press(ada, "Correct it to 2")
        press(ben, "Needs a visit")
        expect(ada.page.locator(".heading")).to_have_text("1 Église Street")
    expect(ada.page.get_by_text("2 of 3 flags handled")).to_be_visible()
    expect(ada.page.get_by_text("The warehouse is being updated")).to_be_hidden()
    with transaction(street.path):
        ada.page.get_by_role("button", name="Record is right").click()
        ada.page.get_by_text("Saved. 1 Église Street").wait_for()
        server.kill()
    assert rows(street, DECISIONS) == [
        ("correct", 2, "Ada", None),
        ("visit", None, "Ben", None),
        ("confirm", None, "Ada", None),
    ]
