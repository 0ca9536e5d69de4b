"""The dendrogram over the dissimilarity matrix, and the groups that its cut makes."""

import base64
import io
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
import streamlit as st
from PIL import Image

from citytwin import Twin
from citytwin.browse import objects_hierarchy as hierarchy
from citytwin.browse.objects import Catalogue
from dashboard import shell, text, theme

RAMP = theme.SEQUENTIAL[::-1]  # alike is dark
ABOVE = "#e6e9ec"
HEIGHT = 430

matrix = shell.cached(hierarchy.matrix)


def show(
    twin: Twin, members: pd.DataFrame, threshold: float, found: Catalogue, colours: dict[int, str]
) -> None:
    first, last = int(members["position"].min()), int(members["position"].max())
    places = alt.Scale(domain=[first - 0.5, last + 0.5], nice=False, zero=False)
    left, right = st.columns([3, 2])
    with left, st.container(border=True, height="stretch"):
        st.subheader("Dendrogram", anchor=False)
        merges = hierarchy.dendrogram(members)
        group = merges["object_id"].map(members["group_id"])
        colour = (
            group.map(colours).astype(object).fillna("#8795a0").where(merges["height"] <= threshold)
        )
        merges = merges.assign(colour=colour.fillna(theme.GREY))
        st.altair_chart(_dendrogram(merges, places, threshold))
        notes = ["Objects that join below the red line form a group."]
        if len(merges) == hierarchy.MOST_MERGES:
            notes.append(
                f"Only the highest {len(merges)} joins are drawn: choose a group for more."
            )
        if found.ceiling:
            notes.append(f"Branches that join above {found.ceiling * 100:.0f} cm stand apart.")
        st.caption(" ".join(notes))
    with right, st.container(border=True, height="stretch"):
        st.subheader("Dissimilarity of every pair", anchor=False)
        cells = matrix(twin, first, last)
        top = max(float(np.quantile(cells[np.isfinite(cells)], 0.9)), 0.01)
        st.html(
            f'<img alt="Dissimilarity matrix" src="{_as_image(cells, top)}" style="display:block;'
            f'margin:auto;width:100%;max-width:{HEIGHT}px;image-rendering:pixelated">'
        )
        legend = {
            "0": RAMP[0],
            f"{top * 50:.0f} cm": RAMP[3],
            f"{top * 100:.0f} cm or more": RAMP[6],
        }
        if found.ceiling:
            legend[f"Over the ceiling of {found.ceiling * 100:.0f} cm, mostly skipped"] = ABOVE
        text.legend(legend)
        blocks = " A cell is the mean of a block of pairs." * (len(cells) < len(members))
        st.caption(f"In the dendrogram's order, so a group is a dark square.{blocks}")


def _dendrogram(merges: pd.DataFrame, places: alt.Scale, threshold: float) -> Any:
    height = alt.Y("height:Q", title="Dissimilarity").axis(
        labelExpr="format(datum.value * 100, '~g') + ' cm'"
    )
    base = alt.Chart(merges, height=HEIGHT + 30).mark_rule(strokeWidth=1.2, strokeCap="square")
    base = base.encode(height, alt.Color("colour:N", scale=None))
    left, right = (alt.X(f"{side}:Q", axis=None, scale=places) for side in ("left", "right"))
    cut = alt.Chart(pd.DataFrame({"height": [threshold]})).encode(height)
    return alt.layer(
        base.encode(left, x2="right:Q"),
        base.encode(left, y2="left_foot:Q"),
        base.encode(right, y2="right_foot:Q"),
        cut.mark_rule(color=theme.RED, strokeWidth=1.5, strokeDash=[6, 4]),
    )


def _as_image(cells: np.ndarray, top: float) -> str:
    """A mark a cell would be too many for the browser."""
    stops, ramp = np.linspace(0, top, len(RAMP)), np.array([theme.rgb(each) for each in RAMP])
    pixels = np.dstack([np.interp(cells, stops, channel) for channel in ramp.T])
    pixels[np.isinf(cells)] = theme.rgb(ABOVE)
    png = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(png, "PNG", compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
