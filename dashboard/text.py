"""Text from users' files, shown as it is: never as Markdown, HTML, a link or an image.

st.dataframe, st.text, st.code, the options of st.selectbox and st.multiselect, and the values in
Altair's and pydeck's tooltips are plain already. Nearly all else in Streamlit is Markdown.
"""

import html
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Literal

import pandas as pd
import streamlit as st

JOINER = "\u2060"  # invisible


def plain(value: object) -> str:
    """For a place that takes Markdown: a label, a help text, a caption, a toast, a metric."""
    text = " ".join(str(value).split())
    # Links, emoji, icons and arrows are found after escapes are undone, so break those apart.
    text = re.sub(r"(?i)(:(?=\S)|@|www|[-<>](?=[-=>]))", rf"\1{JOINER}", text)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)


def write(value: object, style: Literal["", "heading", "muted", "warning", "good"] = "") -> None:
    st.html(f'<div class="plain {style}">{html.escape(str(value))}</div>')


def legend(colours: Mapping[str, str], title: str = "") -> None:
    """A row of swatches, from labels to '#rrggbb'."""
    swatches = "".join(
        f'<span><i style="background:{html.escape(colour)}"></i>{html.escape(str(label))}</span>'
        for label, colour in colours.items()
    )
    heading = f"<b>{html.escape(title)}</b>" if title else ""
    st.html(f'<div class="legend">{heading}{swatches}</div>')


def facts(values: Mapping[str, object]) -> None:
    """A row of small tiles, from labels to values."""
    tiles = "".join(
        f"<div><small>{html.escape(label)}</small><b>{html.escape(str(value))}</b></div>"
        for label, value in values.items()
    )
    st.html(f'<div class="facts">{tiles}</div>')


def ledger(lines: Iterable[tuple[str, str]]) -> None:
    """Causes and amounts, with their total as the last line."""
    st.html(f'<table class="rows ledger">{"".join(_row(line, "td") for line in lines)}</table>')


def table(rows: pd.DataFrame, thousands: bool = False) -> None:
    """A few rows. st.table would read them as Markdown."""
    shown = rows.astype(object).where(rows.notna(), "")
    form = "{:,.10g}" if thousands else "{:.10g}"
    lines = [
        _row((form.format(v) if isinstance(v, Real) else v for v in line), "td", rows)
        for line in shown.itertuples(index=False)
    ]
    st.html(f'<table class="rows">{_row(rows.columns, "th", rows)}{"".join(lines)}</table>')


def _row(values: Iterable[object], tag: str, frame: pd.DataFrame | None = None) -> str:
    is_number = [False, True] if frame is None else [t.kind in "iuf" for t in frame.dtypes]
    cells = (
        f'<{tag} class="{"number" * number}">{html.escape(str(value))}</{tag}>'
        for value, number in zip(values, is_number, strict=True)
    )
    return f"<tr>{''.join(cells)}</tr>"
