"""One flag: the doubt, the buttons, and the evidence that suits its topic."""

from contextlib import suppress

import numpy as np
import pandas as pd
import shapely
import streamlit as st

from citytwin import Twin
from citytwin.browse import cameras, flags, shapes
from citytwin.browse.city import City, known, whole
from citytwin.browse.flags import STATUSES, Flag, kind_name, name_of
from citytwin.browse.state import Busy
from dashboard import city_map, decisions, evidence, text

SIDE_HEIGHT, SMALL_MAP_HEIGHT = 390, 190


def show(twin: Twin, flag: Flag) -> None:
    top = st.container()
    decisions.controls(twin, flag)  # before the evidence, which a build may hold up
    with st.container():  # below the buttons, which must not move between clicks
        decisions.receipt(twin)
    with top:
        who, counts = st.columns(2, vertical_alignment="center")
        reason = flag["reason"] or STATUSES[flag["status"]]
        text.write(f"{kind_name(flag['kind'])}: {reason}", "warning")
    city = city_map.city_of(twin)
    building = city.building(flag["building_id"]) if flag["building_id"] else None
    outline = flag["geom"] if building is None else building["geom"]
    with who:
        if building is None:
            _place(city, flag)
        else:
            evidence.identity(building)
    if building is not None:
        with counts:
            text.facts(_facts(flag, building))
    on_floors = building is not None and flag["topic"] == "floors"
    left, right = st.columns(2, gap="medium")
    if outline is not None and outline.area:
        standing = None if flag["topic"] == "existence" else building  # else it gets floor lines
        with left:
            evidence.side(twin, outline, standing, SIDE_HEIGHT)
        with right:
            height = 0 if standing is None else np.nan_to_num(standing["height"])
            _surroundings(city, outline, height, SMALL_MAP_HEIGHT if on_floors else SIDE_HEIGHT)
    if on_floors:
        with right:
            evidence.reasons(twin, building)
    if flag["status"] != "new":
        with suppress(Busy):
            if len(earlier := flags.history(twin, flag["flag_id"])):
                st.subheader("Decisions so far", anchor=False)
                text.table(earlier)


def _place(city: City, flag: Flag) -> None:
    with st.container(gap=None):
        text.write(name_of(flag), "heading")
        if flag["geom"] is not None and len(city.rows):
            [(x, y)] = shapely.get_coordinates(flag["geom"].centroid)
            nearest = city.rows.iloc[city.nearest((x, y), 1)[0]]
            near = f"near {nearest['address']} · " if known(nearest["address"]) else ""
            text.write(f"{near}x {x:.0f}, y {y:.0f}", "muted")


def _facts(flag: Flag, building: pd.Series) -> dict[str, str]:
    if flag["topic"] == "net_area":
        return {
            "Recorded net area": flag["recorded_value"],
            "Footprint": f"{building['area']:,.0f} m²",
            "Predicted floors": whole(building["floors"]),
        }
    if flag["topic"] == "existence":
        return {
            "Recorded floors": whole(building["recorded_floors"]),
            "Recorded as built": whole(building["year"]),
        }
    facts = evidence.numbers(building)
    if flag["model_floors"] is None:
        return facts
    facts.pop("Confidence", None)
    return {"IFC model": whole(flag["model_floors"])} | facts


def _surroundings(city: City, outline: shapely.Geometry, height: float, pixels: int) -> None:
    if city.rows.empty:  # the footprints were replaced, and are not built yet
        return
    place = shapely.get_coordinates(outline.centroid)
    scale, everything = city.colourings[0].scale, np.ones(len(city.rows), dtype=bool)
    drawn = shapes.blocks(city, city.nearest(place[0], cameras.NEIGHBOURS), scale, everything)
    camera = cameras.facing(city, outline, height, pixels=pixels, least_span=90)
    deck = city_map.deck(city, drawn, list(scale.legend.values()), camera, outline, height)
    st.pydeck_chart(deck, height=pixels)
