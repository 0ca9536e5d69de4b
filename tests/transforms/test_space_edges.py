"""How rooms touch."""

import numpy as np
import pytest
import shapely

from ml.spaces.plans import Prisms, near_pairs
from tests.files import rows
from tests.ifc_files import Drawing, build_edges, three_rooms

ROW = {("A", "B", "wall", False), ("A", "B", "door", True), ("B", "C", "wall", False)}


@pytest.fixture
def edges(twin, tmp_path):
    def of(drawing):
        twin.load("ifc", drawing.save(tmp_path / "a.ifc"))
        return build_edges(twin)

    return of


@pytest.mark.parametrize(("schema", "unit"), [("IFC2X3", "mm"), ("IFC4X3", "foot")])
def test_rooms_along_one_wall_touch_only_their_neighbours(twin, edges, schema, unit):
    assert edges(three_rooms(schema, unit)) == ROW
    assert rows(
        twin,
        """SELECT name, kind, round(size, 1) FROM space_contacts JOIN spaces USING (space_id)
        WHERE is_external AND kind <> 'slab' ORDER BY ALL""",
    ) == [
        ("A", "door", 2.1),
        ("A", "wall", 10.8),
        ("B", "wall", 10.8),
        ("C", "wall", 10.8),
        ("C", "window", 2.0),
    ]


def test_a_doorway_is_a_way_and_a_hatch_is_not(edges):
    drawing = three_rooms()
    drawing.cut(drawing.last_wall, (8.2, 0.2, 8.4, 1.2), z=1, height=1)
    assert edges(drawing) == ROW
    drawing.cut(drawing.last_wall, (8.2, 1.5, 8.4, 2.5))
    assert edges(drawing) == ROW | {("B", "C", "virtual", True)}


def test_rooms_that_meet_are_open_unless_a_wall_stands_on_the_line(edges):
    drawing = Drawing()
    drawing.room("A", (0, 0, 4, 3))
    drawing.room("B", (4, 0, 8, 3))
    drawing.room("corner", (8, 3, 12, 6))
    assert edges(drawing) == {("A", "B", "virtual", True)}
    drawing.solid("IfcWall", (3.9, 0, 4.1, 3))
    assert edges(drawing) == {("A", "B", "wall", False)}


def test_slabs_and_stairs_join_each_floor_to_the_next(edges):
    drawing = Drawing()
    for floor, name in enumerate("ABC"):
        drawing.room(name, (0, 0, 4, 3), z=3 * floor)
    drawing.solid("IfcStair", (1, 1, 3, 2), 0, 3)
    assert edges(drawing) == {
        ("A", "B", "slab", False),
        ("B", "C", "slab", False),
        ("A", "B", "stair", True),
    }


def test_a_hall_with_a_gallery_lies_over_the_room_beneath_it(edges):
    drawing = Drawing()
    hall = drawing.room("hall", (0, 0, 4, 3))
    drawing.shape(hall, drawing.prism((0, 0, 4, 3), 0, 5.7), drawing.prism((4, 0, 8, 3), 3, 2.7))
    drawing.room("under", (5, 0, 8, 3))
    assert edges(drawing) == {("hall", "under", "slab", False)}


def test_boundaries_stand_in_for_missing_geometry(edges):
    drawing = Drawing()
    a, b, c = (drawing.room(name, None) for name in "ABC")
    door, long_wall = drawing.rooted("IfcDoor"), drawing.rooted("IfcWall")
    for room, element in ((a, door), (b, door), (a, long_wall), (b, long_wall), (c, long_wall)):
        drawing.rooted("IfcRelSpaceBoundary", RelatingSpace=room, RelatedBuildingElement=element)
    assert edges(drawing) == {("A", "B", "door", True)}


def test_the_search_by_bands_finds_what_trying_all_pairs_finds():
    x, y, z, height = np.random.default_rng(0).uniform(0, 15, (4, 150))
    boxes = Prisms(shapely.box(x, y, x + 1, y + 1), z - 9, z - 9 + height / 2)
    near = (abs(x - x[:, None]) <= 1.5) & (abs(y - y[:, None]) <= 1.5)
    level = (boxes.bottom <= boxes.top[:, None]) & (boxes.top >= boxes.bottom[:, None])
    assert np.array_equal(near_pairs(boxes, boxes, 0.5), np.nonzero(near & level))
