"""Each page and click in Chromium, on the demo town and on 200,000 synthetic buildings.

    python -m benchmarks.dashboard [REPEATS]

A time runs from the click until the script has finished and every chart and map is drawn.
Without a graphics card, most of it is Chromium's software rendering.
"""

import shutil
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import pandas as pd

import citytwin
from benchmarks.inputs import cached, demo, town
from tests.dashboard.driving import Server, Visit, launch_browser

PAGES = ("Floors", "Review", "Model", "Objects", "Rooms", "SQL", "Overview")


def city() -> Path:
    """The demo with other buildings. Their heights are given, but its scan covers one corner."""

    def write(folder: Path) -> None:
        files = town(109, 0)
        truth = pd.read_csv(files / "truth.csv", dtype={"building_id": str})
        heights = (truth["eave"] + 0.7 * truth["rise"]).set_axis(truth["building_id"])
        footprints = gpd.read_parquet(files / "footprints.parquet")
        footprints.assign(height=footprints["id"].map(heights)).to_parquet(folder / "city.parquet")
        twin = citytwin.open(shutil.copy(demo(), folder))
        twin.load("buildings", folder / "city.parquet", replace=True)
        twin.load("units", files / "units.csv", replace=True)
        twin.load("census", files / "neighbourhoods.gpkg", replace=True)
        twin.load("records", files / "register.csv", replace=True)
        twin.build("floors")

    return cached("dashboard_city", write) / "town.duckdb"


def actions(tab: Visit, turn: int) -> Iterator[tuple[str, Callable[[], object]]]:
    """Only the calls are timed, not what lies between them."""
    page = tab.page
    for title in PAGES:
        yield f"page {title}", partial(tab.go, title)
        if title == "Floors":
            yield "colour the map", partial(tab.choose, "Colour by", "disagreement")
            yield "search an id", partial(tab.fill, "Search", f"09991000000000{10 + turn}")
            yield "whole city", partial(tab.press, "Whole city")
            tab.point_at_map()
            yield "click the map", tab.click_map  # a building of the demo, a square of the city
            tab.point_at_map()
            yield "click it again", tab.click_map  # a building of each
            yield "search an address", partial(tab.fill, "Search", f"{101 + turn} street")
            page.get_by_role("button", name="Filters").click()
            yield "filter", partial(tab.after, page.get_by_text("Only where the record").click)
            page.keyboard.press("Escape")
        elif title == "Review":
            flag = page.locator(".st-key-queue button").nth(1 + turn % 8)
            yield "open a flag", partial(tab.after, flag.click)
            yield "decide", partial(tab.press, "Needs a visit")
            yield "undo", partial(tab.press, "Undo")
        elif title == "SQL":
            yield "run a query", partial(tab.press, "Run")


def measure(warehouse: Path, repeats: int) -> dict[str, list[float]]:
    seconds = defaultdict(list)
    with (
        TemporaryDirectory() as scratch,
        launch_browser() as browser,
        Server(shutil.copy(warehouse, scratch)) as server,
    ):
        tab = Visit(browser, server, (1440, 900), sharpness=1)
        start = time.perf_counter()
        tab.open("overview")
        tab.drawn()
        seconds["open the dashboard"].append(time.perf_counter() - start)
        for turn in range(1 + repeats):
            if turn:
                tab.open("overview")  # a new session, so that each turn starts alike
            for name, act in actions(tab, turn):
                start = time.perf_counter()
                act()
                tab.drawn()
                tab.page.evaluate("new Promise(requestAnimationFrame)")
                seconds[name].append(time.perf_counter() - start)
        assert not tab.errors, tab.errors
    return seconds


def main(repeats: int = 3) -> None:
    small, large = (measure(warehouse, repeats) for warehouse in [demo(), city()])
    print(f"{'seconds':<20}{'first time: demo, city, ratio':>30}{'later, median':>24}")
    for name in small:
        pairs = [(small[name][0], large[name][0])]
        if small[name][1:]:
            pairs.append((statistics.median(small[name][1:]), statistics.median(large[name][1:])))
        print(f"{name:<26}" + "".join(f"{a:10.2f}{b:7.2f}{b / a:7.2f}" for a, b in pairs))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
