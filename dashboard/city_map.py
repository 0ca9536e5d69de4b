"""The 3D map of blocks, shared by Floors and Review."""

from collections.abc import Sequence
from dataclasses import asdict

import pydeck
import shapely

from citytwin.browse.cameras import Camera
from citytwin.browse.city import City, read_city
from citytwin.browse.shapes import Shape, outlines
from dashboard import maps, shell, theme

LEFT_OUT = "#dde3e7"
MARK = "#f0148c"  # which no colouring has
MATTE = {"ambient": 0.72, "diffuse": 0.36, "shininess": 1, "specularColor": [0, 0, 0]}

ON_TOP = {"depthCompare": "always"}  # a tall neighbour must not hide the mark

city_of = shell.cached(read_city)


def deck(
    city: City,
    shapes: Sequence[Shape],
    colours: Sequence[str],
    camera: Camera,
    marked: shapely.Geometry | None = None,
    marked_height: float = 0,
    name: str = "shapes",
) -> pydeck.Deck:
    """`colours` has one for each class. The marked outline gets a ring and a pin."""
    palette = [theme.rgb(colour) for colour in (*colours, LEFT_OUT)]
    layers = [
        pydeck.Layer(
            "SolidPolygonLayer",
            [shape | {"colour": palette[shape["class"]]} for shape in shapes],
            id=name,
            get_polygon="rings",
            get_elevation="height",
            get_fill_color="colour",
            get_line_color="[colour[0] * 0.7, colour[1] * 0.7, colour[2] * 0.7]",
            extruded=True,
            wireframe=True,
            material=MATTE,
            pickable=True,
            auto_highlight=True,
            highlight_color=[*theme.rgb(theme.AMBER), 150],
        )
    ]
    if marked is not None:
        rings = [ring for _, part in outlines(city, [marked]) for ring in part]
        paths = [[[*corner, z] for corner in ring] for ring in rings for z in (0, marked_height)]
        top = city.degrees(shapely.get_coordinates(marked.point_on_surface()))[0].tolist()
        head = [*top, marked_height + 14]
        colour = theme.rgb(MARK)
        layers += [
            pydeck.Layer(
                "PathLayer",
                [{"path": path} for path in (*paths, [[*top, marked_height], head])],
                id="ring",
                get_path="path",
                get_color=colour,
                get_width=0.3,
                width_min_pixels=2.5,
                parameters=ON_TOP,
                billboard=True,
            ),
            pydeck.Layer(
                "ScatterplotLayer",
                [{"position": head}],
                id="pin",
                get_position="position",
                get_fill_color=colour,
                radius_min_pixels=7,
                radius_max_pixels=7,
                parameters=ON_TOP,
                billboard=True,
            ),
        ]
    view = pydeck.ViewState(**asdict(camera), max_zoom=22)
    return maps.deck(layers, view, "{label}", on_earth=city.transformer is not None)
