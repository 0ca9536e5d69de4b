"""Storey plans, and the clusters of like rooms."""

import textwrap
from itertools import cycle

import numpy as np
import pandas as pd
import pydeck
import shapely
import streamlit as st

from citytwin import Twin
from citytwin.browse import rooms
from dashboard import shell, text, theme
from dashboard.stage import Stage, inert
from dashboard.views import rooms_clusters

COLOURINGS = {"Cluster": "cluster_id", "Function": "function"}
LABEL_WIDTH = 10  # characters
OPACITY = 130  # of 255, so that labels can be read on any colour

models = shell.cached(rooms.models)
read_model = shell.cached(rooms.read_model)


@shell.cached
def access_lines(twin: Twin, model: str, storey: str) -> list[shapely.LineString]:
    return rooms.access_lines(read_model(twin, model), storey)


def show(twin: Twin) -> None:
    shell.heading("Rooms", "Rooms of building models, grouped by their shape and their place.")
    if not shell.has(twin, "spaces"):
        shell.no_data(twin, "No building model is loaded.", "load DB ifc FILE", "build DB spaces")
        return
    is_outdated = shell.warn_if_outdated(twin, "space_flags")
    boxes = st.columns(4)
    name = boxes[0].selectbox("Building model", models(twin))
    model = read_model(twin, name)
    storeys = model.rooms["storey"].value_counts(sort=False)
    flagged = model.rooms.groupby("storey")["is_flagged"].sum()
    storey = boxes[1].selectbox(
        "Storey",
        list(storeys.index),
        index=int(storeys.argmax()),
        format_func=lambda name: name + f" ({flagged[name]:,} flagged)" * bool(flagged[name]),
    )
    by = boxes[2].segmented_control("Colour by", COLOURINGS, default="Cluster", required=True)
    access = boxes[3].segmented_control(
        "Access graph", ["Show", "Hide"], default="Show", required=True
    )
    text.facts(
        {
            "Rooms": f"{len(model.rooms):,}",
            "Storeys": len(storeys),
            "Floor area": f"{model.rooms['area'].sum():,.0f} m²",
            "Clusters": model.rooms["cluster_id"].nunique(),
            "Flags": f"{model.flag_count:,}",
        }
    )
    lines = access_lines(twin, name, storey) if access == "Show" else []
    _plan(model.rooms, storey, by, lines)
    if not shell.has(twin, "space_cluster_profiles"):
        shell.no_data(twin, "The rooms have not been clustered yet.", "build DB spaces")
        return
    rooms_clusters.show(twin)
    if model.flag_count or not is_outdated:  # else it may not be checked yet
        _flags(model)


def _plan(everywhere: pd.DataFrame, storey: str, by: str, lines: list[shapely.LineString]) -> None:
    on_storey = everywhere[everywhere["storey"] == storey]
    drawn = on_storey[on_storey["centre"].notna()]
    if drawn.empty:
        text.write("The model gives no room of this storey a shape, so it has no plan.", "warning")
        return
    values = drawn[COLOURINGS[by]]
    if by == "Cluster":
        colours = {id: rooms_clusters.colour(id) for id in sorted(values.dropna().unique())}
        legend = {rooms.cluster_title(everywhere, id): colour for id, colour in colours.items()}
    else:  # over all storeys, so that a function keeps its colour
        common = everywhere["function"].value_counts().index
        colours = dict(zip(common, cycle(rooms_clusters.PALETTE)))
        legend = {name: colour for name, colour in colours.items() if name in set(values)}
    fills = [theme.rgb(colours.get(value, theme.GREY)) for value in values]
    bounds = shapely.total_bounds(drawn["footprint"].to_numpy())
    stage, ink = Stage(bounds), theme.rgb(theme.INK)
    fields = [
        {"fill": [*fill, OPACITY], "tip": inert(_tip(room))}
        for fill, (_, room) in zip(fills, drawn.iterrows(), strict=True)
    ]
    exemplars = drawn.loc[drawn["is_exemplar"].eq(True), "centre"]
    layers = [
        stage.shapes(
            drawn["footprint"],
            fields,
            get_fill_color="properties.fill",
            get_line_color=theme.rgb(theme.MUTED),
            pickable=True,
            auto_highlight=True,
        ),
        stage.shapes(
            drawn.loc[drawn["is_flagged"], "footprint"],
            filled=False,
            get_line_color=theme.rgb(theme.RED),
            get_line_width=4,
        ),
        stage.shapes(lines, get_line_color=[*ink, 90], get_line_width=1.3),
        stage.shapes(
            drawn["centre"][: len(drawn) * bool(lines)], get_fill_color=ink, get_point_radius=2.5
        ),
        stage.shapes(
            exemplars,
            get_fill_color=[255, 255, 255],
            get_line_color=ink,
            get_line_width=2.5,
            get_point_radius=6,
        ),
        _labels(stage, drawn),
    ]
    stage.show(layers, f"plan-{abs(hash(tuple(bounds)))}", (880, 440), "{tip}")
    legend |= {"Unknown": theme.GREY} if values.isna().any() else {}
    text.legend({name: f"{colour}{OPACITY:x}" for name, colour in legend.items()})
    shapeless = len(on_storey) - len(drawn)
    st.caption(
        "Lines join rooms that one can walk between. A white dot marks a cluster's exemplar, and a "
        "red outline a flagged room." + f" Rooms without a shape: {shapeless:,}." * bool(shapeless)
    )


def _labels(stage: Stage, drawn: pd.DataFrame) -> pydeck.Layer:
    """Each is sized to fit its room, so the small ones appear as one zooms in."""
    west, south, east, north = shapely.bounds(drawn["footprint"].to_numpy()).T
    places = stage.place(shapely.get_coordinates(drawn["centre"].to_numpy()))
    characters = np.where(east - west > 3 * (north - south), 3 * LABEL_WIDTH, LABEL_WIDTH)
    labels = [
        textwrap.wrap(label, most, max_lines=3, placeholder="…", break_long_words=False)
        for label, most in zip(drawn["label"], characters.tolist(), strict=True)
    ]
    rows = [
        {
            "at": at,
            "label": inert("\n".join(lines)),
            "size": stage.metres(1.7 * width / max(4, *map(len, lines))),
        }
        for at, lines, width in zip(places, labels, east - west, strict=True)
        if lines
    ]
    word = pydeck.types.String
    return pydeck.Layer(
        "TextLayer",
        rows,
        get_position="at",
        get_text="label",
        get_size="size",
        size_units=word("meters"),
        size_max_pixels=12,
        get_pixel_offset=[0, -7],
        get_alignment_baseline=word("bottom"),
        get_color=theme.rgb(theme.INK),
        character_set=word("auto"),
        font_family=word("sans-serif"),
        font_settings={"fontSize": 26},
    )


def _tip(room: pd.Series) -> str:
    lines = {
        "{}": room["title"],
        "{:.1f} m²": room["area"],
        "Cluster {:.0f}": room["cluster_id"],
        "Function: {}": room["function"],
        "Looks like: {}": room["suggested_function"],
    }
    return "\n".join(form.format(value) for form, value in lines.items() if pd.notna(value))


def _flags(model: rooms.Model) -> None:
    st.header("Flags", anchor=False)
    if not model.flag_count:
        text.write("No room of this model is flagged.", "good")
        return
    columns = {
        "title": st.column_config.TextColumn("Room"),
        "storey": st.column_config.TextColumn("Storey"),
        "kind": st.column_config.TextColumn("Kind"),
        "score": st.column_config.ProgressColumn("Score", format="%.2f", min_value=0, max_value=1),
        "reason": st.column_config.TextColumn("Why", width=640),
    }
    st.dataframe(model.flags[list(columns)], hide_index=True, column_config=columns)
    if len(model.flags) < model.flag_count:
        st.caption(f"The worst {len(model.flags):,}. The table space_flags has them all.")
