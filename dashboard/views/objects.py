"""The things that stand in the street, in groups of like shape."""

import math

import numpy as np
import pandas as pd
import shapely
import streamlit as st

from citytwin import Twin
from citytwin.browse import objects
from dashboard import shell, text, theme
from dashboard.stage import Stage
from dashboard.views import objects_hierarchy
from warehouse.messages import counted

AREAS = {"Close by": 25, "Street": 100, "Whole scan": math.inf}  # m around the chosen object
SIMILAR, CAD = "Most similar object", "CAD model"
OTHER = "#a9b4bc"
HEIGHT = 430
MOST_TIPS = 1_000
MARGIN = 2  # m

catalogue = shell.cached(objects.catalogue)
groups_at = shell.cached(objects.groups_at)
scan = shell.cached(objects.scan)
OVERLAYS = {
    SIMILAR: shell.cached(objects.over_most_similar),
    CAD: shell.cached(objects.over_cad_model),
}


def show(twin: Twin) -> None:
    shell.heading("Objects", "Cars, trees and poles found in the scan, in groups of like shape.")
    found = catalogue(twin)
    if found is None:
        load = [] if shell.has(twin, "points") else ["load DB points FILE"]
        shell.no_data(twin, "No street objects have been found yet.", *load, "build DB objects")
        return
    shell.warn_if_outdated(twin, "object_matches" if found.has_cad else "objects")
    slider, group_box, object_box = st.columns([5, 4, 2], gap="medium")
    things, threshold = found.objects.assign(group_id=0), found.threshold
    if threshold is None:
        shell.no_data(twin, "The objects have not been compared yet.", "build DB objects")
    else:
        with slider:
            threshold = _threshold(threshold, found.highest_cut)
        things["group_id"] = groups_at(twin, threshold)
    sizes = things["group_id"].value_counts().sort_index()
    typical = things.groupby("group_id")[["length", "width", "height"]].median()

    def title(id: int | None) -> str:
        if id is None:
            return "All groups"
        length, width, height = typical.loc[id]
        size = f"{length:.1f} by {width:.1f} m, {height:.1f} m high"
        return f"Group {id} ({sizes[id]:,}): about {size}"

    group = group_box.selectbox(
        "Group",
        [None, *sizes.index[sizes.index > 0]],
        format_func=title,
        placeholder="All groups",
    )
    members = things if group is None else things[things["group_id"] == group]
    chosen = object_box.selectbox(
        "Object", objects.best_first(members), format_func="Object {}".format
    )
    colours = {group: theme.TEAL} if group else dict(enumerate(theme.CATEGORIES[:-1], 1))
    colours = {id: colour for id, colour in colours.items() if id in sizes}
    facts = {
        "Objects": f"{len(things):,}",
        "Groups": f"{len(sizes):,}" if threshold is not None else "None yet",
        "Largest group": f"{sizes.get(1, 0):,}",
        "Alone in their group": f"{(sizes == 1).sum():,}",
    }
    if found.has_cad:
        facts["Matched to a CAD model"] = f"{things['matched'].eq(True).sum():,}"
    text.facts(facts)
    left, right = st.columns([3, 2])
    with left, st.container(border=True, height="stretch"):
        _scan(twin, things, chosen, colours)
    with right, st.container(border=True, height="stretch"):
        _overlay(twin, things.loc[chosen], chosen)
    if threshold is not None and len(members) > 1:
        objects_hierarchy.show(twin, members, threshold, found, colours)
    if not found.has_cad:
        load = [] if shell.has(twin, "cad_models") else ["load DB cad FILE"]
        shell.no_data(twin, "No CAD models have been matched.", *load, "build DB objects")


def _threshold(built: float, highest: float) -> float:
    # Whole steps of the slider, and the build's own cut among them.
    step = 0.001 if highest < 0.5 else 0.005
    cuts = {*np.arange(0, highest, step).round(3).tolist(), min(built, highest), highest}
    return st.select_slider(
        "Threshold: the most that two objects of a group may differ",
        sorted(cuts),
        min(built, highest),
        format_func=lambda metres: f"{metres * 100:.4g} cm",
    )


def _scan(twin: Twin, things: pd.DataFrame, chosen: int, colours: dict[int, str]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("The scan, by group", anchor=False)
        area = st.segmented_control(
            "Area", AREAS, default="Close by", required=True, label_visibility="collapsed"
        )
    box = objects.box_around(things, chosen, AREAS[area])
    seen = scan(twin, box)
    xyz = seen.points[["x", "y", "z"]].to_numpy()
    stage = Stage([*xyz[:, :2].min(axis=0) - MARGIN, *xyz[:, :2].max(axis=0) + MARGIN])
    colour = seen.points["object_id"].map(
        things["group_id"].map(colours).astype(object).fillna(OTHER)
    )
    size = float(np.clip(150 / np.sqrt(len(xyz) + 1), 1.1, 2.2))
    near = things.loc[seen.points["object_id"].unique()]
    tips = [
        {"tip": f"Object {id}" + f", group {group}" * bool(group)}
        for id, group in near["group_id"][:MOST_TIPS].items()
    ]
    x, y, length = things.loc[chosen, ["x", "y", "length"]]
    ring = shapely.Point(x, y).buffer(max(length * 0.65, (box[2] - box[0]) / 70))
    layers = [
        stage.shapes(seen.buildings, get_fill_color=[218, 224, 229], stroked=False),
        stage.shapes([ring], filled=False, get_line_color=theme.rgb(theme.INK), get_line_width=2),
        *(stage.cloud(xyz[colour == each], theme.rgb(each), size) for each in colour.unique()),
        stage.shapes(
            shapely.points(near[["x", "y"]].to_numpy()[:MOST_TIPS]),
            tips,
            get_fill_color=[0, 0, 0, 1],  # unseen, but there for the pointer
            get_point_radius=16 if area == "Close by" else 6,
            stroked=False,
            pickable=True,
        ),
    ]
    key = f"scan-{area.split()[0]}-{round(box[0])}-{round(box[1])}"
    stage.show(layers, key, (680, HEIGHT), "{tip}", pitch=45, bearing=-20)
    shown = set(near["group_id"])
    legend = {f"Group {id}": colour for id, colour in colours.items() if id in shown}
    text.legend(legend | ({"Other": OTHER} if shown - set(colours) else {}))
    thinned = f", one point in {seen.step:,}" * (seen.step > 1)
    flat = " Any flat grey shapes are buildings." * bool(len(seen.buildings))
    st.caption(f"{counted(len(near), 'object')}{thinned}. The ring marks object {chosen}.{flat}")


def _overlay(twin: Twin, thing: pd.Series, chosen: int) -> None:
    known = {SIMILAR: thing["most_similar_id"], CAD: thing["model"]}
    choices = [name for name, other in known.items() if pd.notna(other)]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(f"Object {chosen}", anchor=False)
        if not choices:
            st.caption("There is nothing to lay it over yet.")
            return
        over = st.segmented_control(
            "Over", choices, default=choices[0], required=True, label_visibility="collapsed"
        )
    own, other = OVERLAYS[over](twin, chosen)
    both = np.vstack([own, other])
    middle, radius = (both.min(axis=0) + both.max(axis=0)) / 2, np.ptp(both, axis=0).max() * 0.62
    stage = Stage([*(middle[:2] - radius), *(middle[:2] + radius)], floor=middle[2])
    size = float(np.clip(60 / np.sqrt(len(own)), 1.2, 4))
    layers = [
        stage.cloud(other, theme.rgb(theme.AMBER), size if over == SIMILAR else 1),
        stage.cloud(own, theme.rgb(theme.TEAL), size),
    ]
    across = np.linalg.eigh(np.cov(both[:, :2].T))[1][:, 0]  # seen from nearly its side
    bearing = math.degrees(math.atan2(*across)) + 20
    stage.show(layers, f"overlay-{chosen}", (360, HEIGHT), pitch=72, bearing=bearing)
    if over == SIMILAR:
        name, rmse, verdict = f"Object {known[over]:.0f}", thing["most_similar_rmse"], ""
    else:
        name, rmse = known[over], thing["rmse"]
        verdict = ": a match" if thing["matched"] else ": too much for a match"
    text.legend({f"Object {chosen}": theme.TEAL, name: theme.AMBER})
    st.caption(
        f"They differ by {rmse * 100:.1f} cm{verdict}. Object {chosen} is {thing['length']:.1f} m "
        f"long, {thing['width']:.1f} m wide and {thing['height']:.1f} m high."
    )
