"""The colours of charts and maps. config.toml has those of the widgets."""

import streamlit as st

INK, MUTED, GREY = "#1c2b36", "#5d6f7c", "#c3ccd3"
TEAL, AMBER, RED = "#0f6c7c", "#e08a1e", "#c2412d"
CATEGORIES: list[str] = st.get_option("theme.chartCategoricalColors") or []
SEQUENTIAL = ["#f3e9b5", "#bfdfa8", "#7cc6a9", "#3fa4ad", "#247ba5", "#2b4f92", "#27275f"]


def rgb(colour: str) -> list[int]:
    """'#ff8000' as pydeck wants it: [255, 128, 0]."""
    return list(bytes.fromhex(colour.removeprefix("#")))
