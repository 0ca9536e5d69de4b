"""Draw things that lie in plain metres, such as a scan or a storey, in any coordinate system."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pydeck
import shapely
import streamlit as st

from dashboard import maps, text

DEGREES, METRES_A_DEGREE = 0.1, 111_195
PALEST = 0.55  # the share of white
PIXELS_AT_ZOOM_0 = 512 * DEGREES / 360


class Stage:
    """Streamlit shows only maps of the earth. So the bounds are scaled onto a patch of it at
    latitude 0, where degrees are square."""

    def __init__(self, bounds: Sequence[float], floor: float = 0) -> None:
        west, south, east, north = bounds
        self._size = np.maximum([east - west, north - south], 1e-3)
        self._origin = np.array([(west + east) / 2, (south + north) / 2, floor])
        self._scale = np.array([1, 1, METRES_A_DEGREE]) * DEGREES / self._size.max()

    def place(self, points: np.ndarray) -> list[list[float]]:
        axes = points.shape[1]
        return ((points - self._origin[:axes]) * self._scale[:axes]).round(6).tolist()

    def metres(self, length: float) -> float:
        return float(length * self._scale[2])

    def cloud(self, points: np.ndarray, colour: list[int], size: float) -> pydeck.Layer:
        """Points pale towards the lowest, which shows shape. The highest has the colour itself."""
        low, high = (
            np.array([points[:, 2].min(), points[:, 2].max()]) - self._origin[2]
        ) * self._scale[2]
        pale = f"{PALEST} * ({high:.1f} - this[2]) / {max(high - low, 1):.1f}"
        return pydeck.Layer(
            "ScatterplotLayer",  # PointCloudLayer would darken the colours of the legend
            self.place(points),
            get_position="-",
            get_fill_color=f"[{', '.join(f'{part} + {255 - part} * {pale}' for part in colour)}]",
            radius_min_pixels=size,
            radius_max_pixels=size,
            billboard=True,
            antialiasing=False,
        )

    def shapes(
        self, shapes: Iterable[shapely.Geometry], rows: Iterable[dict[str, Any]] = (), **style: Any
    ) -> pydeck.Layer:
        """`rows` has the fields of each shape, for the tooltip and the style."""
        placed = shapely.transform(
            np.array(list(shapes), object),
            lambda xy: ((xy - self._origin[:2]) * self._scale[:2]).round(7),
        )
        fields = iter(rows)
        features = [
            {"type": "Feature", "geometry": json.loads(shape), "properties": next(fields, {})}
            for shape in shapely.to_geojson(placed)
        ]
        pixels = pydeck.types.String("pixels")
        return pydeck.Layer(
            "GeoJsonLayer", features, line_width_units=pixels, point_radius_units=pixels, **style
        )

    def show(
        self,
        layers: Sequence[pydeck.Layer],
        key: str,
        size: tuple[int, int],
        tooltip: str = "",
        **view: float,
    ) -> None:
        """The bounds fit in `size`, in pixels. Another `key` resets the user's view."""
        pixels = (np.array(size) * 0.9 / self._size).min() * self._size.max()
        zoom = math.log2(pixels / PIXELS_AT_ZOOM_0)
        start = pydeck.ViewState(0, 0, zoom, max_pitch=85, max_zoom=24, **view)
        for number, layer in enumerate(layers):
            layer.id = f"{layer.type}-{number}"  # random ids would redraw all at every click
        deck = maps.deck(layers, start, tooltip, on_earth=False)
        with st.container(key=key):
            st.pydeck_chart(deck, height=size[1], key=f"{key}-deck")


def inert(value: object) -> str:
    """deck.gl takes text that starts with @@ for an expression."""
    return str(value).replace("@@", f"@{text.JOINER}@")
