"""The charts of the Model page."""

from typing import Any

import altair as alt
import pandas as pd

from citytwin.browse.model import CLUSTER_CUT, MODELS
from dashboard import theme

COLOURS = dict(zip(MODELS, (theme.TEAL, theme.AMBER, "#97a5af"), strict=True))
HEIGHT, ROW = 280, 24
MOST_FLOORS_OFF = 6
GROUPS = {  # the paper's names, in plain words
    "^all$": "all data",
    "^none$": "no data",
    "2D": "footprint",
    "LoD1": "heights",
    "LoD2": "roof shape",
    "cadastral": "use, age and units",
}
SHARE = alt.Axis(format="%", tickCount=5)
BY_MODEL = alt.Color("model:N", legend=None).scale(domain=list(MODELS), range=[*COLOURS.values()])
COUNT = alt.Tooltip("buildings:Q", format=",")
RIGHT = alt.Tooltip("accuracy:Q", format=".1%", title="exactly right")


def accuracy(rows: pd.DataFrame) -> Any:
    bars = alt.Chart(rows, height=HEIGHT).encode(
        alt.X("accuracy:Q", title=None, axis=SHARE).scale(domain=[0, 1.08], nice=False),
        alt.Y("band:N", title=None).axis(labelLimit=200),
        alt.YOffset("model:N", sort=list(MODELS)),
        tooltip=["model", RIGHT, COUNT],
    )
    return bars.mark_bar(cornerRadiusEnd=3).encode(BY_MODEL) + _figures(bars)


def by_count(rows: pd.DataFrame) -> Any:
    rows = rows.sort_values("model", key=lambda names: names == MODELS[0])  # ours on top
    base = alt.Chart(rows, height=HEIGHT).encode(
        # Low buildings are most, and one mistyped record must not squeeze them together.
        alt.X("recorded_floors:Q", title="Recorded floors")
        .axis(values=[1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100])
        .scale(type="log", nice=False, padding=10),
        alt.Y("mae:Q", title="Floors off")
        .scale(type="sqrt")
        .axis(values=[0, 0.5, 2, 5, 10, 20, 50], labelExpr="datum.value", labelOverlap=False),
        BY_MODEL,
        tooltip=["model", "recorded_floors", alt.Tooltip("mae:Q", format=".2f"), RIGHT, COUNT],
    )
    return base.mark_line(strokeWidth=1.5) + base.mark_circle(opacity=1).encode(_sized())


def cumulative(rows: pd.DataFrame) -> Any:
    return (
        alt.Chart(rows[rows["within"] <= MOST_FLOORS_OFF], height=HEIGHT)
        .mark_line(point=True)
        .encode(
            alt.X("within:O", title="Floors off, at most").axis(labelAngle=0),
            alt.Y("share:Q", title=None, axis=SHARE).scale(domain=[0, 1]),
            BY_MODEL,
            tooltip=["model", "within", alt.Tooltip("share:Q", format=".1%")],
        )
    )


def calibration(rows: pd.DataFrame) -> Any:
    x = alt.X("confidence:Q", title="Confidence", axis=SHARE).scale(domain=[0, 1])
    y = alt.Y("accuracy:Q", title="Exactly right", axis=SHARE).scale(domain=[0, 1])
    ideal = alt.Chart(pd.DataFrame({"confidence": [0, 1], "accuracy": [0, 1]})).encode(x, y)
    dots = alt.Chart(rows, height=HEIGHT).mark_circle(color=theme.TEAL, opacity=1)
    tooltip = [alt.Tooltip("confidence:Q", format=".1%"), RIGHT, COUNT]
    line = ideal.mark_line(color=theme.MUTED, strokeDash=[4, 4], strokeWidth=1)
    return line + dots.encode(x, y, _sized(), tooltip=tooltip)


def importances(rows: pd.DataFrame) -> Any:
    rows = rows.replace({"feature_group": GROUPS}, regex=True)
    return (
        alt.Chart(rows, height=ROW * len(rows) + 90)
        .mark_bar(cornerRadiusEnd=3)
        .encode(
            alt.X("value:Q", title=None).axis(tickCount=5),
            alt.Y("feature:N", title=None).sort(field="rank").axis(labelLimit=200),
            alt.Color("feature_group:N", title=None).legend(orient="bottom"),
            tooltip=["feature", alt.Tooltip("value:Q", format=".3f")],
        )
    )


def feature_tree(nodes: pd.DataFrame) -> Any:
    leaves = nodes.dropna(subset="feature")
    base = alt.Chart(nodes, height=ROW * len(leaves) + 108).encode(
        alt.Y("place:Q", axis=None).scale(domain=[len(leaves) + 0.5, 0.5], nice=False)
    )
    title = "Ward's distance"
    lines = base.mark_rule(color=theme.TEAL, strokeWidth=1.5, strokeCap="square")
    names = base.mark_text(align="right", dx=-6, color=theme.MUTED, fontSize=12)
    cut = alt.Chart(pd.DataFrame({"distance": [CLUSTER_CUT]})).encode(x="distance:Q")
    return alt.layer(
        lines.encode(alt.X("distance:Q", title=title).axis(tickCount=5), x2="parent_distance:Q"),
        lines.encode(alt.X("parent_distance:Q", title=title), y2="parent_place:Q"),
        names.encode(x=alt.value(0), text="feature:N").transform_filter("isValid(datum.feature)"),
        cut.mark_rule(color=theme.AMBER, strokeDash=[4, 4]),
    )


def ablation(rows: pd.DataFrame) -> Any:
    rows = rows.sort_values("accuracy", ascending=False).replace({"features": GROUPS}, regex=True)
    bars = alt.Chart(rows, height=HEIGHT).encode(
        alt.X("accuracy:Q", title=None, axis=SHARE).scale(domain=[0, 1.08], nice=False),
        alt.Y("features:N", title=None, sort=None).axis(labelLimit=200),
        tooltip=["features", RIGHT, alt.Tooltip("mae:Q", format=".2f"), COUNT],
    )
    is_all = alt.datum.features == GROUPS["^all$"]
    colour = alt.condition(is_all, alt.value(theme.TEAL), alt.value("#7fb5be"))
    return bars.mark_bar(cornerRadiusEnd=3).encode(color=colour) + _figures(bars)


def _figures(bars: alt.Chart) -> alt.Chart:
    figures = bars.mark_text(align="left", baseline="middle", dx=4, color=theme.INK, fontSize=12)
    return figures.encode(alt.Text("accuracy:Q", format=".1%"))


def _sized() -> alt.Size:
    return alt.Size("buildings:Q", legend=None).scale(type="sqrt", range=[12, 150])
