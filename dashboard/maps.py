"""Maps that fetch nothing, unless the dashboard was started with --basemap."""

import json
from collections.abc import Sequence

import pydeck
from pydeck.bindings.json_tools import default_serialize

from dashboard import shell, theme


class CompactDeck(pydeck.Deck):
    def to_json(self) -> str:
        # pydeck indents, which takes Python's slow encoder and gives a line to every number.
        return json.dumps(self, default=default_serialize, separators=(",", ":"))


def deck(
    layers: Sequence[pydeck.Layer], view: pydeck.ViewState, tooltip: str = "", on_earth: bool = True
) -> pydeck.Deck:
    """`tooltip` names fields of the data, as in "{address}". Their values are shown as text."""
    style = {"backgroundColor": theme.INK, "color": "white", "borderRadius": "6px"}
    background = (
        {"map_style": "light"} if shell.has_basemap() and on_earth else {"map_provider": None}
    )
    return CompactDeck(
        list(layers),
        initial_view_state=view,
        tooltip={"text": tooltip, "style": style} if tooltip else False,
        **background,
    )
