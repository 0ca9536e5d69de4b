"""The city in 3D, and the evidence for one building."""

from contextlib import suppress
from functools import partial
from itertools import islice

import pandas as pd
import streamlit as st

from citytwin import Twin
from citytwin.browse import shapes
from citytwin.browse.city import City, Filters, title_of, whole
from citytwin.browse.flags import STATUSES, TO_DO, flags_of, kind_name, name_of, worst_first
from citytwin.browse.state import Busy
from dashboard import city_map, evidence, shell, text
from dashboard.views import floors_map

OFFERED = 7
USES = {"residential": "Homes", "mixed": "Mixed", "other": "Other", "unknown": "Unknown"}


def show(twin: Twin) -> None:
    shell.heading("Floors", "Every building's floors, predicted from its height and its shape.")
    if not shell.has(twin, "buildings"):
        commands = ("load DB buildings FILE", "build DB floors")
        return shell.no_data(twin, "No buildings are loaded yet.", *commands)
    if not shell.has(twin, "floor_predictions") or (city := city_map.city_of(twin)).rows.empty:
        return shell.no_data(twin, "The floors are not predicted yet.", "build DB floors")
    shell.warn_if_outdated(twin, "record_flags")
    left, right = st.columns([62, 38], gap="medium")
    with right:
        _search(city)
    building = _chosen(city)
    with left:
        with st.container(horizontal=True, horizontal_alignment="distribute"):
            by_name = {colouring.name: colouring for colouring in city.colourings}
            name = st.selectbox(
                "Colour by",
                by_name,
                format_func=lambda name: f"Colour by {name[0].lower()}{name[1:]}",
                label_visibility="collapsed",
                width=320,
            )
            filters = _filters(city)
        floors_map.show(twin, city, by_name[name], city.passing(filters), building)
    with right:
        if building is not None:
            _panel(twin, building)
        elif "building" in st.query_params:
            text.write(f"No building has the id {st.query_params['building']}.", "warning")
        else:
            _introduce(twin, city)


def _chosen(city: City) -> pd.Series | None:
    """The building in the URL. The map moves to it, unless it was clicked there."""
    building_id = st.query_params.get("building")
    building = city.building(building_id) if building_id else None
    if building is not None and st.session_state.get("on_map") != building_id:
        st.session_state["on_map"] = building_id
        floors_map.move_to(building)
    return building


def _go_to(building_id: str) -> None:
    st.query_params["building"], st.session_state["on_map"] = building_id, None


def _search(city: City) -> None:
    def choose() -> None:
        if st.session_state["match"]:
            _go_to(st.session_state["match"])

    def find() -> None:
        if len(found := city.search(st.session_state["search"])) == 1:
            _go_to(found["building_id"].iloc[0])

    words = st.text_input(
        "Search",
        key="search",
        placeholder="Search by address or id",
        icon=":material/search:",
        label_visibility="collapsed",
        max_chars=200,
        on_change=find,
    )
    if not words.strip():
        return
    found = city.search(words)
    if found.empty:
        text.write(f"No address or id matches {words}.", "muted")
    elif len(found) > 1:
        titles = {row["building_id"]: title_of(row) for _, row in found.iterrows()}
        st.selectbox(
            "Matches",
            titles,
            index=None,
            format_func=lambda id: id if titles[id] == id else f"{titles[id]} ({id})",
            placeholder=f"Choose from the {len(found)} best matches",
            label_visibility="collapsed",
            key="match",
            on_change=choose,
        )


def _filters(city: City) -> Filters:
    whole_range = (1, int(max(2, city.rows["floors"].max())))
    with st.popover("Filters", icon=":material/tune:"):
        floors = st.slider("Predicted floors", *whole_range, whole_range)
        confidence = st.slider("Confidence at most", 0, 100, 100, 5, format="%d%%")
        uses = st.pills("Use", USES, format_func=USES.__getitem__, selection_mode="multi")
        disagreeing = st.toggle("Only where the record disagrees")
    span = None if floors == whole_range else floors
    return Filters(span, tuple(uses), confidence / 100, disagreeing)


def _panel(twin: Twin, building: pd.Series) -> None:
    evidence.identity(building)
    text.facts(evidence.numbers(building))
    try:
        flags = flags_of(twin, building["building_id"])
    except Busy:
        flags = []
    for flag in flags:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.write(
                f"{kind_name(flag['kind'])} ({STATUSES[flag['status']].lower()}): {flag['reason']}",
                "warning",
            )
            link = {"flag": flag["flag_id"]}
            st.page_link(
                st.session_state["pages"]["review"],
                label="Review it",
                icon=":material/fact_check:",
                query_params=link,
            )
    evidence.side(twin, building["geom"], building, 230)
    evidence.reasons(twin, building)


def _introduce(twin: Twin, city: City) -> None:
    in_area = len(city.rows) <= shapes.MOST_BUILDINGS or st.session_state.get("place")
    with st.container(border=True):
        text.write("Click a building" if in_area else "Click a square, then a building", "heading")
        st.caption("You will see its record, its predicted floors, the scan, and the reasons.")
    if not city.is_learned:
        text.write(
            "There are too few records to learn from, so these floors follow from the height "
            "alone. For better ones, load a register.",
            "warning",
        )
    offered = {}
    with suppress(Busy):
        flags = (f for f in worst_first(twin, TO_DO, ()) if f["topic"] == "floors")
        offered = {f["building_id"]: (name_of(f), f["reason"]) for f in islice(flags, OFFERED)}
    if offered:
        st.caption("Or start with a record that is most surely wrong:")
    elif len(tallest := city.rows["height"].dropna().nlargest(OFFERED)):
        st.caption("Or start with one of the tallest:")
        for _, row in city.rows.loc[tallest.index].iterrows():
            about = f"{row['height']:.1f} m high, predicted {whole(row['floors'])}"
            offered[row["building_id"]] = title_of(row), about
    with st.container(gap=None, key="queue"):
        for building_id, lines in offered.items():
            shell.list_item(*lines, f"offered {building_id}", partial(_go_to, building_id))
