"""One building's evidence, as Floors and Review both show it."""

from typing import Any

import pandas as pd
import shapely
import streamlit as st

from citytwin import CitytwinError, Twin
from citytwin.browse.city import known, title_of, whole
from citytwin.browse.evidence import MARGIN, floor_levels, in_words, read_explainer, side_view
from citytwin.browse.state import Busy
from citytwin.explain import Explanation
from dashboard import shell, text, theme
from dashboard.city_map import city_of

PARTS = {"building": theme.INK, "ground": "#a58a5c", "surroundings": "#b4bfc7"}
LEAST_HEIGHT = 6  # m
ALIKE_COLUMNS = {
    "building_id": "Building",
    "recorded_floors": "Floors",
    "height": "Height, m",
    "area": "Area, m²",
    "year": "Built",
}

_side_view = shell.cached(side_view, 64)
_explainer = shell.cached(read_explainer)


@shell.cached
def _explanation(twin: Twin, building_id: str) -> Explanation | None:
    building = city_of(twin).building(building_id)
    if building is None or not known(building["floors"]):
        return None
    return _explainer(twin).explain(building)


def identity(building: pd.Series) -> None:
    details = {
        "building_id": "{}" if known(building["address"]) else "",
        "use": "use: {}",
        "year": "built {:.0f}",
        "area": "{:,.0f} m²",
        "height": "{:.1f} m high",
    }
    parts = [form.format(building[c]) for c, form in details.items() if form and known(building[c])]
    with st.container(gap=None):
        text.write(title_of(building), "heading")
        text.write(" · ".join(parts), "muted")


def numbers(building: pd.Series) -> dict[str, str]:
    values = {
        "Recorded": whole(building["recorded_floors"]),
        "Predicted": whole(building["floors"]),
    }
    if known(building["floors"]):
        low, high = whole(building["floors_low"]), whole(building["floors_high"])
        values["90% interval"] = low if low == high else f"{low} to {high}"
        values["Confidence"] = f"{building['confidence']:.0%}"
    return values


def side(twin: Twin, outline: shapely.Geometry, building: pd.Series | None, pixels: int) -> None:
    """The points from the side, under the predicted floors, with the recorded ones beside."""
    facts: Any = {} if building is None else building
    ground, height = (facts[n] if known(facts.get(n)) else None for n in ("ground_z", "height"))
    try:
        view = _side_view(twin, outline, ground)
    except Busy:
        st.session_state["waiting"] = True
        text.write("The side view will appear when the warehouse is free again.", "muted")
        return
    except CitytwinError as error:  # such as a linked scan that was moved
        text.write(error, "warning")
        return
    if view.points.empty and not height:
        text.write("No scan covers it and it has no height, so there is no side view.", "muted")
        return
    edge = view.length + MARGIN
    x = {
        "type": "quantitative",
        "title": None,
        "axis": {"grid": False, "labelExpr": "datum.label + ' m'", "tickCount": 5},
        "scale": {"domain": [-max(MARGIN, 0.05 * edge), 1.14 * edge], "nice": False},
    }
    y = {
        "type": "quantitative",
        "title": None,
        "axis": {"grid": False, "labelExpr": "datum.label + ' m'", "tickCount": 6},
        "scale": {"nice": False, "padding": 8},
    }
    if not height and view.points["up"].max() < LEAST_HEIGHT:  # or bare ground would look rugged
        y["scale"] = {"nice": False, "padding": 8, "domainMax": LEAST_HEIGHT}
    layers: list[dict[str, Any]] = []
    legend = {part: colour for part, colour in PARTS.items() if part in set(view.points["part"])}

    def add(rows: list[dict[str, Any]], mark: dict[str, Any], **more: Any) -> None:
        encoding = {"x": {"field": "along", **x}, "y": {"field": "up", **y}, **more}
        layers.append({"data": {"values": rows}, "mark": mark, "encoding": encoding})

    if height:
        block = {"along": 0, "to": view.length, "up": 0, "top": height}
        mark = {"type": "rect", "color": theme.TEAL, "opacity": 0.08}
        add([block], mark, x2={"field": "to"}, y2={"field": "top"})
    colours = {"domain": list(PARTS), "range": list(PARTS.values())}
    add(
        view.points.to_dict("records"),
        {"type": "circle", "size": 9, "opacity": 0.7, "aria": False, "tooltip": False},
        color={"field": "part", "scale": colours, "legend": None},
    )
    # The predicted floors are numbered beside the block, clear of its points.
    for name, column, colour, start, end, numbered_at in (
        ("predicted floors", "floors", theme.TEAL, 0, view.length, -0.025 * edge),
        ("recorded floors", "recorded_floors", theme.AMBER, 1.02 * edge, 1.12 * edge, 1.07 * edge),
    ):
        if levels := floor_levels(height, facts.get(column)):
            legend[name] = colour
            lines = [{"along": start, "to": end, "up": up} for up in (0, *levels)]
            add(lines, {"type": "rule", "color": colour, "strokeWidth": 2}, x2={"field": "to"})
            if len(levels) <= 16:
                names = [
                    {"along": numbered_at, "up": up - levels[0] / 2, "n": n}
                    for n, up in enumerate(levels, 1)
                ]
                add(
                    names, {"type": "text", "color": colour, "fontWeight": 600}, text={"field": "n"}
                )
    with st.container(gap=None, key="side_view"):
        st.vega_lite_chart({"layer": layers, "height": pixels})
        text.legend(legend, "From the side")
    if view.points.empty:
        text.write("No scan covers it. The block is drawn from its given height.", "muted")


def reasons(twin: Twin, building: pd.Series) -> None:
    try:
        explanation = _explanation(twin, building["building_id"])
    except Busy:
        st.session_state["waiting"] = True
        return
    if explanation is None:
        text.write("It has no height, so no floors are predicted.", "muted")
        return
    why, alike = st.tabs([f"Why {whole(building['floors'])}?", "Alike buildings"])
    with why:
        steps = [(in_words(cause), f"{n:+.2f}") for cause, n in explanation.main_effects(5)]
        first = (explanation.basis, f"{explanation.start:.2f}")
        text.ledger([first, *steps, ("Floors before rounding", f"{building['floors_exact']:.2f}")])
        st.caption(f"Method: {text.plain(building['method'])}.")
        if known(building["out_of_range"]):
            beyond = building["out_of_range"]
            text.write(f"Beyond the range that the model learned from: {beyond}.", "warning")
    with alike:
        if explanation.alike.empty:
            st.caption("No other building has a record.")
        else:
            rows = explanation.alike[list(ALIKE_COLUMNS)].rename(columns=ALIKE_COLUMNS)
            text.table(rows.dropna(axis=1, how="all").round(1))
