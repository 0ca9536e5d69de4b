"""The city in 3D, and the evidence for one building."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from citytwin import Twin
from citytwin.browse import shapes
from citytwin.browse.city import City, Filters, title_of, whole
from citytwin.browse.colourings import Colouring
from citytwin.browse.flags import STATUSES, flags_of, kind_name
from citytwin.browse.state import Busy
from dashboard import city_map, evidence, shell, text

MAP_HEIGHT = 620
USES = {"residential": "Homes", "mixed": "Mixed", "other": "Other", "unknown": "Unknown"}

_grid = shell.cached(lambda twin, city: shapes.make_grid(city), 1)


def show(twin: Twin) -> None:
    shell.heading("Floors", "Every building's floors, predicted from its height and its shape.")
    if not shell.has(twin, "buildings"):
        commands = ("load DB buildings FILE", "build DB floors")
        return shell.no_data(twin, "No buildings are loaded yet.", *commands)
    if not shell.has(twin, "floor_predictions") or (city := city_map.city_of(twin)).rows.empty:
        return shell.no_data(twin, "The floors are not predicted yet.", "build DB floors")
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
        _map(twin, city, by_name[name], city.passing(filters), building)
    with right:
        if building is not None:
            _panel(twin, building)
        elif "building" in st.query_params:
            text.write(f"No building has the id {st.query_params['building']}.", "warning")
        else:
            _introduce(city)


def _chosen(city: City) -> pd.Series | None:
    """The building in the URL. The map moves to it, unless it was clicked there."""
    building_id = st.query_params.get("building")
    building = city.building(building_id) if building_id else None
    if building is not None and st.session_state.get("on_map") != building_id:
        st.session_state.update(on_map=building_id, place=(building["x"], building["y"]), near=True)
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


def _map(
    twin: Twin, city: City, colouring: Colouring, passing: np.ndarray, building: pd.Series | None
) -> None:
    state, total = st.session_state, len(city.rows)
    place, is_large = state.get("place"), total > shapes.MOST_BUILDINGS
    note = f"{passing.sum():,} of {total:,} buildings pass the filters. " * (not passing.all())
    if is_large and place is None:
        scale, grid = colouring.for_areas, _grid(twin, city)
        drawn, seen = shapes.squares(city, grid, scale, passing), grid.centres
        note += f"Means over squares of {grid.side:,.0f} m; taller ones hold more buildings."
    else:
        scale = colouring.scale
        positions = city.nearest(place, shapes.AREA_BUILDINGS) if is_large else np.arange(total)
        drawn = shapes.blocks(city, positions, scale, passing)
        seen = city.rows[["x", "y"]].iloc[positions].to_numpy()
        note += f"The {len(positions):,} buildings of this area are shown. " * is_large
        note += "Drag to move, scroll to zoom, right-drag to turn."
    if place and state["near"]:
        camera = shapes.camera(city, np.array([place]), MAP_HEIGHT, least_span=240)
    else:
        camera = shapes.camera(city, seen, 0.88 * MAP_HEIGHT)
    if is_large and place is None:
        camera = replace(camera, pitch=20, bearing=0)  # north up, to know the city by its shape
    marked = () if building is None else (building["geom"], np.nan_to_num(building["height"]))
    deck = city_map.deck(city, drawn, list(scale.legend.values()), camera, *marked)
    # A new key gives a new camera, and forgets what was clicked.
    key = f"map {place}"
    st.pydeck_chart(deck, height=MAP_HEIGHT, key=key, on_select=lambda: _clicked(key))
    text.legend(scale.legend, scale.title)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(note)
        if place:
            st.button("Whole city", icon=":material/zoom_out_map:", on_click=_leave_area)


def _clicked(key: str) -> None:
    for shape in st.session_state[key].selection["objects"].get("shapes", []):
        if "place" in shape:
            st.session_state.update(place=tuple(shape["place"]), near=False)
        else:
            st.query_params["building"] = st.session_state["on_map"] = shape["id"][1:]


def _leave_area() -> None:
    st.session_state["place"] = None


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


def _introduce(city: City) -> None:
    in_area = len(city.rows) <= shapes.MOST_BUILDINGS or st.session_state.get("place")
    with st.container(border=True):
        text.write("Click a building" if in_area else "Click a square, then a building", "heading")
        st.caption("You will see its record, its predicted floors, the scan, and the reasons.")
    offered = city.rows["record_doubt"].nlargest(6).loc[lambda doubt: doubt > 0.5]
    if len(offered):
        st.caption("Or start with a record that the model doubts most:")
    elif len(offered := city.rows["height"].dropna().nlargest(6)):
        st.caption("Or start with one of the tallest:")
    with st.container(gap=None):
        for _, row in city.rows.loc[offered.index].iterrows():
            counts = f"recorded {whole(row['recorded_floors'])}, predicted {whole(row['floors'])}"
            st.button(
                f"**{text.plain(title_of(row))}** · {counts}",
                key=f"doubted {row['building_id']}",
                type="tertiary",
                icon=":material/location_on:",
                on_click=_go_to,
                args=(row["building_id"],),
            )
