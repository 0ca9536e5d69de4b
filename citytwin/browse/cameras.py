"""Where a map's camera stands."""

import math
from dataclasses import dataclass, replace

import numpy as np
import shapely

from citytwin.browse.city import METRES_A_DEGREE, City
from citytwin.browse.shapes import drawn_heights

NEIGHBOURS = 100
TURNS = np.array([0, 45, -45, 90, -90, 135, -135, 180])  # degrees, the least first
SIGHT = 500  # m


@dataclass(frozen=True)
class Camera:
    longitude: float
    latitude: float
    zoom: float
    pitch: float = 48
    bearing: float = -18


def over(city: City, xy: np.ndarray, pixels: float, least_span: float = 120) -> Camera:
    """One that fits these places into so many pixels. A few strays may stay outside."""
    low, high = np.percentile(xy, (0.2, 99.8), axis=0)
    longitude, latitude = city.degrees(((low + high) / 2)[None])[0].tolist()
    equator = 360 * METRES_A_DEGREE * math.cos(math.radians(latitude))
    span = max(*(high - low), least_span)
    return Camera(longitude, latitude, math.log2(equator / span * pixels / 512))


def facing(
    city: City, outline: shapely.Geometry, height: float, *, pixels: float, least_span: float
) -> Camera:
    """One that looks at a building from the side where its neighbours hide it least."""
    spot = outline.point_on_surface()
    place = shapely.get_coordinates(spot)
    rows = city.rows.iloc[city.nearest(place[0], NEIGHBOURS)]
    footprints, heights = shapely.from_wkb(rows["wkb"].tolist()), drawn_heights(rows)
    is_close = shapely.distance(footprints, spot) < least_span / 2
    tallest = heights[is_close].max(initial=height)
    camera = over(city, place, pixels, max(least_span, 2.5 * tallest, outline.length))

    bearings = np.radians(camera.bearing + TURNS)
    behind = place - SIGHT * np.column_stack([np.sin(bearings), np.cos(bearings)])
    rays = shapely.linestrings(np.stack([place.repeat(len(TURNS), axis=0), behind], axis=1))
    away = shapely.distance(shapely.intersection(rays[:, None], footprints), spot)  # NaN if missed
    line_of_sight = height + away / math.tan(math.radians(camera.pitch))
    hidden = np.nan_to_num(heights - line_of_sight).clip(0).max(axis=1)
    return replace(camera, bearing=camera.bearing + float(TURNS[hidden.argmin()]))
