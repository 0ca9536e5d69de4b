"""How rooms touch. Every drawing is a model of one warehouse, which is built once."""

import numpy as np
import pytest
import shapely

import citytwin
from ml.spaces.plans import Prisms, near_pairs
from tests.files import rows
from tests.ifc_files import Drawing, build_edges, item_of, three_rooms

ROW = {("A", "B", "wall", False), ("A", "B", "door", True), ("B", "C", "wall", False)}
FAR = [f"far_{degrees}" for degrees in np.random.default_rng(0).integers(1, 360, 4)]


def with_hole(*box, **height):
    drawing = three_rooms()
    drawing.cut(drawing.last_wall, box, **height)
    return drawing


def far_away(degrees):
    drawing = three_rooms("IFC4", "mm")
    drawing.move(650_000, 5_800_000, 400, degrees)
    return drawing


def meeting(has_wall):
    drawing = Drawing()
    drawing.room("A", (0, 0, 4, 3))
    drawing.room("B", (4, 0, 8, 3))
    drawing.room("corner", (8, 3, 12, 6))
    if has_wall:
        drawing.solid("IfcWall", (3.9, 0, 4.1, 3))
    return drawing


def tower():
    drawing = Drawing()
    for floor, name in enumerate("ABC"):
        drawing.room(name, (0, 0, 4, 3), z=3 * floor)
    drawing.solid("IfcStair", (1, 1, 3, 2), 0, 3)
    return drawing


def gallery():
    drawing = Drawing()
    hall = drawing.room("hall", (0, 0, 4, 3))
    drawing.shape(hall, drawing.prism((0, 0, 4, 3), 0, 5.7), drawing.prism((4, 0, 8, 3), 3, 2.7))
    drawing.room("under", (5, 0, 8, 3))
    return drawing


def rotunda():
    """A round room within a round wall, in the hole of a ring of corridor."""
    drawing = Drawing()
    wall = drawing.solid("IfcWall", (0, 0, 1, 1))
    inner, outer = (drawing.room(name, (0, 0, 1, 1)) for name in ("inner", "outer"))
    item_of(inner).SweptArea = drawing.new("IfcCircleProfileDef", "AREA", Radius=3.0)
    for element, radius, thickness in ((wall, 3.2, 0.2), (outer, 5.2, 2.0)):
        item_of(element).SweptArea = drawing.new(
            "IfcCircleHollowProfileDef", "AREA", Radius=radius, WallThickness=thickness
        )
    drawing.cut(wall, (2.5, -0.5, 3.7, 0.5), "IfcDoor")
    return drawing


def flat():
    drawing = three_rooms()
    drawing.room("flat", (-0.3, -0.3, 12.7, 3.3))
    return drawing


def shapeless():
    drawing = Drawing()
    a, b, c = (drawing.room(name, None) for name in "ABC")
    door, long_wall = drawing.rooted("IfcDoor"), drawing.rooted("IfcWall")
    for room, element in ((a, door), (b, door), (a, long_wall), (b, long_wall), (c, long_wall)):
        drawing.rooted("IfcRelSpaceBoundary", RelatingSpace=room, RelatedBuildingElement=element)
    return drawing


@pytest.fixture(scope="module")
def twin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawings")
    drawings = {
        "mm": three_rooms("IFC2X3", "mm"),
        "feet": three_rooms("IFC4X3", "foot"),
        "hatch": with_hole(8.2, 0.2, 8.4, 1.2, z=1, height=1),
        "doorway": with_hole(8.2, 1.5, 8.4, 2.5),
        "open": meeting(has_wall=False),
        "walled": meeting(has_wall=True),
    }
    drawings |= {name: far_away(int(name[4:])) for name in FAR}
    drawings |= {draw.__name__: draw() for draw in (tower, gallery, rotunda, flat, shapeless)}
    with citytwin.open(folder / "test.duckdb") as twin:
        twin.load("ifc", [each.save(folder / f"{name}.ifc") for name, each in drawings.items()])
        yield twin


@pytest.fixture(scope="module")
def edges(twin):
    return build_edges(twin)


@pytest.mark.parametrize("model", ["mm", "feet", *FAR])
def test_rooms_along_one_wall_touch_only_their_neighbours(twin, edges, model):
    assert edges[model] == ROW
    assert rows(
        twin,
        f"""SELECT name, kind, round(size, 1) FROM space_contacts JOIN spaces USING (space_id)
        WHERE is_external AND kind <> 'slab' AND model = '{model}' ORDER BY ALL""",
    ) == [
        ("A", "door", 2.1),
        ("A", "wall", 10.8),
        ("B", "wall", 10.8),
        ("C", "wall", 10.8),
        ("C", "window", 2.0),
    ]


def test_a_doorway_is_a_way_and_a_hatch_is_not(edges):
    assert edges["hatch"] == ROW
    assert edges["doorway"] == ROW | {("B", "C", "virtual", True)}


def test_rooms_that_meet_are_open_unless_a_wall_stands_on_the_line(edges):
    assert edges["open"] == {("A", "B", "virtual", True)}
    assert edges["walled"] == {("A", "B", "wall", False)}


def test_slabs_and_stairs_join_each_floor_to_the_next(edges):
    slabs = {("A", "B", "slab", False), ("B", "C", "slab", False)}
    assert edges["tower"] == slabs | {("A", "B", "stair", True)}


def test_a_hall_with_a_gallery_lies_over_the_room_beneath_it(edges):
    assert edges["gallery"] == {("hall", "under", "slab", False)}


def test_a_round_room_touches_the_ring_around_it(edges):
    assert edges["rotunda"] == {("inner", "outer", "wall", False), ("inner", "outer", "door", True)}


def test_a_zone_drawn_over_rooms_is_a_reject_and_joins_nothing(twin, edges):
    assert edges["flat"] == ROW
    [(reason,)] = rows(twin, "SELECT reason FROM rejects")
    assert reason.startswith("Room flat (#")
    assert "is a zone" in reason


def test_boundaries_stand_in_for_missing_geometry(edges):
    assert edges["shapeless"] == {("A", "B", "door", True)}


def test_the_search_by_bands_finds_what_trying_all_pairs_finds():
    x, y, z, height = np.random.default_rng(0).uniform(0, 15, (4, 150))
    boxes = Prisms(shapely.box(x, y, x + 1, y + 1), z - 9, z - 9 + height / 2)
    near = (abs(x - x[:, None]) <= 1.5) & (abs(y - y[:, None]) <= 1.5)
    level = (boxes.bottom <= boxes.top[:, None]) & (boxes.top >= boxes.bottom[:, None])
    assert np.array_equal(near_pairs(boxes, boxes, 0.5), np.nonzero(near & level))
