"""The map of the page Floors: the whole city, an area of it, or one building up close."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import shapely
import streamlit as st

from citytwin import Twin
from citytwin.browse import cameras, shapes
from citytwin.browse.city import City
from citytwin.browse.colourings import Colouring
from dashboard import city_map, shell, text

HEIGHT = 620

_grid = shell.cached(lambda twin, city: shapes.make_grid(city), 1)


def move_to(building: pd.Series) -> None:
    place = building["x"], building["y"]
    st.session_state.update(place=place, faced=_mark(building))


def show(
    twin: Twin, city: City, colouring: Colouring, passing: np.ndarray, building: pd.Series | None
) -> None:
    state, total = st.session_state, len(city.rows)
    place, is_large = state.get("place"), total > shapes.MOST_BUILDINGS
    note = f"{passing.sum():,} of {total:,} buildings pass the filters. " * (not passing.all())
    if is_large and place is None:
        scale, grid = colouring.for_areas, _grid(twin, city)
        drawn = shapes.squares(city, grid, scale, passing)
        camera = cameras.over(city, grid.centres, 0.88 * HEIGHT)
        camera = replace(camera, pitch=20, bearing=0)  # north up, to know the city by its shape
        note += f"Means over squares of {grid.side:,.0f} m; taller ones hold more buildings."
    else:
        scale = colouring.scale
        positions = city.nearest(place, shapes.AREA_BUILDINGS) if is_large else np.arange(total)
        drawn = shapes.blocks(city, positions, scale, passing)
        if place and state["faced"]:
            camera = cameras.facing(city, *state["faced"], pixels=HEIGHT, least_span=240)
        else:
            seen = city.rows[["x", "y"]].iloc[positions].to_numpy()
            camera = cameras.over(city, seen, 0.88 * HEIGHT)
        note += f"The {len(positions):,} buildings of this area are shown. " * is_large
        note += "Drag to move, scroll to zoom, right-drag to turn."
    marked, height = (None, 0.0) if building is None else _mark(building)
    # A layer of a new name forgets the click, after which Streamlit would fade all but one shape.
    layer = f"shapes {state.setdefault('clicks', 0)}"
    deck = city_map.deck(city, drawn, list(scale.legend.values()), camera, marked, height, layer)
    # One key for every place: the browser takes a second to start a new map.
    st.pydeck_chart(deck, height=HEIGHT, key="map", on_select=partial(_clicked, layer))
    text.legend(scale.legend, scale.title)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(note)
        if place:
            leave = partial(state.update, place=None)
            st.button("Whole city", icon=":material/zoom_out_map:", on_click=leave)


def _mark(building: pd.Series) -> tuple[shapely.Geometry, float]:
    return building["geom"], float(np.nan_to_num(building["height"]))


def _clicked(layer: str) -> None:
    for shape in st.session_state["map"].selection["objects"].get(layer, []):
        st.session_state["clicks"] += 1
        if "place" in shape:
            st.session_state.update(place=tuple(shape["place"]), faced=None)
        else:
            st.query_params["building"] = st.session_state["on_map"] = shape["id"][1:]
