import numpy as np
import pytest
import shapely
from shapely import affinity

from ml.geometry.depths import deepest_cells
from ml.geometry.party_walls import shared_walls
from ml.geometry.walls import Bodies

X, Y = 150_000, 450_000


def block(x, y=0, ground=0.0, height=6.0):
    return shapely.box(X + x, Y + y, X + x + 6, Y + y + 10).wkb, ground, height, None, None


def ends(profile, *places):
    """A solid's west and east walls, whose outline is `profile` in y and z."""
    faces = [shapely.Polygon([(X + x, Y + y, z) for y, z in profile]) for x in places]
    footprint = shapely.box(X + places[0], Y, X + places[-1], Y + 10)
    return footprint.wkb, 0.0, np.nan, shapely.MultiPolygon(faces).wkb, "W" * len(faces)


def shared(*rows):
    kinds = (object, float, float, object, object)
    bodies = Bodies(*map(np.array, zip(*rows, strict=True), kinds))
    return shared_walls(bodies, np.array([0]), np.array([len(rows) - 1]))[0][0]


GABLE = [(0, 0), (10, 0), (10, 6), (5, 10), (0, 6)]


@pytest.mark.parametrize(
    ("neighbour", "area"),
    [
        (block(6, height=9), 60),
        (block(6, height=3), 30),
        (block(6, y=4), 36),
        (block(6.08), 60),
        (block(5.995), 60),
        (block(6.3), 0),
        (block(6, y=10), 0),
        (block(6, ground=2), 40),
        (block(6, ground=np.nan), 60),
        (block(6, height=np.nan), np.nan),
        (block(0), 0),
        (ends(GABLE, 6, 12), 60),
    ],
)
def test_a_party_wall_is_what_two_walls_have_in_common(neighbour, area):
    assert shared(block(0), neighbour) == pytest.approx(area, abs=1e-6, nan_ok=True)


def test_a_gable_is_shared_up_to_the_neighbours_roof():
    assert shared(ends(GABLE, 0, 6), ends(GABLE, 6, 12)) == pytest.approx(80)
    assert shared(ends(GABLE, 0, 6), block(6, height=8)) == pytest.approx(75)


def test_the_wall_between_two_parts_is_found_once():
    assert shared(ends(GABLE, 0, 6, 6, 12)) == pytest.approx(80)


def star(random, centre, radius):
    angles = np.linspace(0, 2 * np.pi, 9, endpoint=False) + random.uniform(0, 1)
    rays = np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(0.3, 1, (9, 1))
    return shapely.Polygon(centre + radius * rays)


def test_any_two_walls_share_the_area_of_their_intersection():
    random = np.random.default_rng(0)
    for _ in range(20):
        a, b = (star(random, random.uniform(4, 6, 2), 4) for _ in range(2))
        west, east = ends(a.exterior.coords, 0, 6), ends(b.exterior.coords[::-1], 6, 12)
        assert shared(west, east) == pytest.approx((a & b).area)


def test_the_deepest_cell_is_among_exactly_those_that_a_footprint_overlaps():
    random = np.random.default_rng(0)
    grid = random.uniform(0, 3, (12, 16))
    shapes = [star(random, random.uniform(-2, 16, 2), random.uniform(0.2, 6)) for _ in range(60)]
    shapes += [shapely.box(2, 3, 4, 5), shapely.box(1, 1, 11, 11) - shapely.box(2, 2, 10, 10)]
    rows, columns = np.indices(grid.shape)
    cells = shapely.box(columns, rows, columns + 1, rows + 1)
    expected = [max(grid[shapely.area(cells & s) > 1e-9], default=np.nan) for s in shapes]
    placed = [affinity.affine_transform(s, [1.6, 1.2, 1.2, -1.6, X, Y]) for s in shapes]
    found, _ = deepest_cells(np.array(placed), grid, np.array([[X, Y], [1.6, 1.2], [1.2, -1.6]]))
    np.testing.assert_array_equal(found, expected)
