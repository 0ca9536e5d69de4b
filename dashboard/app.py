"""The script that Streamlit runs at every click: navigation, and waiting for builds."""

import time
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

import streamlit as st

from citytwin import CitytwinError, Twin
from citytwin.browse.state import Busy, is_busy, stamp
from dashboard import shell, text

HERE = Path(__file__).parent
PAGES = {  # the module in views/, which is also the URL's path: title, icon
    "overview": ("Overview", "dashboard"),
    "floors": ("Floors", "apartment"),
    "review": ("Review", "fact_check"),
    "model": ("Model", "query_stats"),
    "objects": ("Objects", "directions_car"),
    "rooms": ("Rooms", "meeting_room"),
    "sql": ("SQL", "terminal"),
}
POLL_SECONDS = 2


def show(name: str, twin: Twin) -> None:
    st.session_state["drawn_from"] = stamp(twin.path)
    st.session_state["waiting"] = False
    try:
        import_module(f"dashboard.views.{name}").show(twin)
    except Busy:
        st.session_state["waiting"] = True
        text.write("This will appear when the warehouse is free again.", "muted")
    except CitytwinError as error:
        text.write(error, "warning")


@st.fragment(run_every=POLL_SECONDS)
def watch(twin: Twin) -> None:
    """Say so while a writer has the file, and draw the page anew once it has finished."""
    try:
        busy = is_busy(twin)
    except CitytwinError:  # it was moved or deleted, which the page says
        return
    state = st.session_state
    if busy:
        state["waiting"] = True
        st.html(
            '<div class="busy" role="status">The warehouse is being updated. Decisions are still '
            "saved, and this page comes back by itself.</div>"
        )
    elif not state.pop("just_drawn", False) and (
        state["waiting"] or state["drawn_from"] != stamp(twin.path)
    ):
        st.rerun()


def main() -> None:
    twin = Twin(shell.warehouse_path(), wait=shell.WAIT)
    with suppress(CitytwinError):  # which the page reports
        if is_busy(twin):
            twin = Twin(twin.path, wait=0)  # or each of a page's queries would wait in vain
    st.set_page_config(page_icon=HERE / "icon.svg", layout="wide", initial_sidebar_state=210)
    st.logo(HERE / "logo.svg", size="large", icon_image=HERE / "icon.svg")
    st.html(HERE / "style.css")
    pages = [
        st.Page(partial(show, name, twin), title=title, icon=f":material/{icon}:", url_path=name)
        for name, (title, icon) in PAGES.items()
    ]
    # Streamlit gives its first page no path of its own.
    home = st.Page(
        lambda: st.switch_page(pages[0]), title="citytwin", visibility="hidden", default=True
    )
    st.session_state["pages"] = dict(zip(PAGES, pages, strict=True))
    st.sidebar.caption(text.plain(twin.path.name))
    page = st.navigation([home, *pages])
    page.run()
    st.session_state["just_drawn"] = True
    watch(twin)
    # Scripts that drive the browser wait for this to change.
    st.sidebar.html(f'<span data-run="{time.monotonic_ns()}" data-page="{page.title}"></span>')


main()
