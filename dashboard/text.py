"""Text from users' files, shown as it is: never as Markdown, HTML, a link or an image.

st.dataframe, st.text, st.code, the options of st.selectbox and st.multiselect, and the values in
Altair's and pydeck's tooltips are plain already. Nearly all else in Streamlit is Markdown.
"""

import html
import re
from collections.abc import Mapping
from typing import Literal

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
