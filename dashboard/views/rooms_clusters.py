"""What each cluster of rooms is like."""

import altair as alt
import streamlit as st

from citytwin import Twin
from citytwin.browse import rooms
from dashboard import shell, theme

PALETTE = [
    *theme.CATEGORIES[:-1],
    *("#3ec1b0", "#f29aa8", "#27275f", "#a8d05a", "#7a1f3d", "#b9a6e8", "#f2c98a", "#1f5c2e"),
]
CHARTED = 16  # clusters
NAMES_IN_COLOUR = 12

read_clusters = shell.cached(rooms.read_clusters)


def colour(cluster_id: int) -> str:
    return PALETTE[(int(cluster_id) - 1) % len(PALETTE)]


def show(twin: Twin) -> None:
    found = read_clusters(twin)
    st.header("Clusters", anchor=False)
    st.caption("Over all models. Names play no part: the exemplar is the most typical room.")
    config = st.column_config
    columns = {
        "cluster_id": config.NumberColumn("Cluster", width=60),
        "size": config.NumberColumn("Rooms", width=60),
        "exemplar": config.TextColumn("Exemplar"),
        "model": config.TextColumn("Model"),
        "storey": config.TextColumn("Storey"),
        "median_area": config.NumberColumn("Median area", format="%.0f m²"),
        "main_function": config.TextColumn("Mostly"),
        "description": config.TextColumn("What sets it apart", width=520),
    }
    if found.profiles["model"].nunique() == 1:
        del columns["model"]
    st.dataframe(
        found.profiles[list(columns)],
        height="content" if len(found.profiles) <= CHARTED else "auto",
        hide_index=True,
        column_config=columns,
        placeholder="",
    )
    ids = found.profiles.loc[found.profiles["size"] > 1, "cluster_id"].tolist()
    if len(ids) > CHARTED:
        ids = sorted(st.multiselect("Clusters in the charts", ids, ids[:CHARTED]))
    if not ids:
        return
    curves, make_up = (each[each["cluster_id"].isin(ids)] for each in (found.curves, found.make_up))
    left, right = st.columns(2)
    with left:
        shell.card(
            "Similarity to the exemplar",
            "A high curve is a dense cluster. One that stays high is a large one too.",
            alt.Chart(curves, height=340)
            .mark_line(point=alt.OverlayMarkDef(size=18))
            .encode(
                alt.X("nearest:Q", title="Rooms nearest to the exemplar").axis(
                    tickMinStep=1, tickCount=8
                ),
                alt.Y("similarity:Q", title="Their mean similarity (0 is identical)")
                .axis(tickCount=5)
                .scale(type="sqrt"),  # or one loose cluster flattens all the others
                alt.Color("cluster_id:N", legend=None).scale(
                    domain=ids, range=[colour(id) for id in ids]
                ),
                tooltip=["cluster_id", "nearest", alt.Tooltip("similarity:Q", format=".2f")],
            ),
            {f"Cluster {id}": colour(id) for id in ids},
        )
    totals = make_up.groupby("name")["rooms"].sum().sort_values(ascending=False, kind="stable")
    names = [name for name in totals.index if name != rooms.OTHER_NAMES][:NAMES_IN_COLOUR]
    shown = make_up["name"].where(make_up["name"].isin(names), rooms.OTHER_NAMES)
    make_up = make_up.assign(shown=shown)
    colours = dict(zip(names, PALETTE, strict=False)) | {rooms.OTHER_NAMES: theme.GREY}
    with right:
        shell.card(
            "Make-up by name",
            "What the models call the rooms of each cluster, less their numbers.",
            alt.Chart(make_up, height=340)
            .mark_bar(stroke="white", strokeWidth=1)
            .encode(
                alt.X("rooms:Q", title="Share of its rooms").stack("normalize"),
                alt.Y("cluster_id:O", title="Cluster"),
                alt.Order("place:Q"),
                alt.Color("shown:N", legend=None).scale(
                    domain=list(colours), range=list(colours.values())
                ),
                tooltip=["name", "rooms"],
            ),
            {name: colours[name] for name in colours if name in set(shown)},
        )
