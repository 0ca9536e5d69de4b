import numpy as np
import pytest

from ml.objects.columns import file_by_column, near_pairs
from ml.objects.segment import OBJECT, find_objects
from tests.streets import NO_RETURN, street

NO_FOOTPRINTS = np.empty(0, dtype=object)


def objects(points, column="length"):
    shapes = find_objects(points, NO_FOOTPRINTS).shapes
    return sorted(shapes[column][shapes["verdict"] == OBJECT])


def car(x, y=5):
    """4 m long: a low nose, a bonnet, a windscreen that returns nothing, a roof and a low tail."""
    profile = ((0, 0.6), (0.4, 0.9), (1.2, NO_RETURN), (2, 1.4), (3.4, 1.1), (3.6, 0.8))
    return [(x + start, y, 4 - start, 2, height) for start, height in profile]


@pytest.mark.parametrize("spacing", [0.05, 0.1, 0.2, 1 / 3])
def test_pieces_join_across_a_shadow_at_any_density(spacing):
    points = street(*car(5), spacing=spacing, side=14)
    assert objects(points, "point_count") == [(points["classification"] == 1).sum()]


def test_pieces_with_ground_seen_between_them_stay_apart():
    assert objects(street((5, 5, 1.2, 2, 0.9), (7, 5, 2, 2, 1.4)), "height") == [0.9, 1.4]


def test_things_that_touch_are_parted_at_the_valley_between_them():
    assert objects(street(*car(5), *car(9), *car(13))) == pytest.approx([3.8] * 3, abs=0.45)


def test_a_solid_thing_is_not_joined_to_foliage_across_a_shadow():
    points = street((5, 5, 4, 2, 1.4), (5, 7, 4, 0.6, NO_RETURN), (5, 7.6, 4, 1, 1.8))
    assert objects(points, "height") == [1.8]
    points["last_return"] = points["z"] < 11.7
    assert objects(points, "height") == [1.4, 1.8]


def test_a_thing_under_a_crown_is_its_own_object():
    below, crown = street(*car(5)), street((4, 3, 6, 6, 7))
    crown["last_return"][:] = False
    both = {name: np.append(below[name], crown[name][crown["z"] > 10]) for name in below}
    assert objects(both, "height") == [1.4, 7]


def test_a_slope_is_no_object():
    assert objects(street((5, 5, 4, 2, 1.5), slope=0.2), "point_count") == [200]


@pytest.mark.parametrize("code", [6, 7, 9, 17, 18])
def test_buildings_noise_water_and_bridges_are_no_objects(code):
    points = street(*car(5))
    points["classification"][points["classification"] == 1] = code
    assert find_objects(points, NO_FOOTPRINTS) is None


def test_a_pole_whose_points_share_one_place_has_an_outline():
    pole = {"x": 5.0, "y": 5.0, "z": np.linspace(10.5, 14, 30), "classification": 1}
    points = {n: np.append(v, np.resize(pole.get(n, True), 30)) for n, v in street().items()}
    assert objects(points, "height") == [4]
    assert objects(points, "outline")[0].area > 0


@pytest.mark.parametrize("seed", range(5))
def test_row_order_and_map_coordinates_change_nothing(seed):
    random = np.random.default_rng(seed)
    points = street(*random.uniform([0, 0, 1, 1, 0.5], [26, 26, 4, 3, 3], (40, 5)))
    for name in "xyz":
        points[name] = np.round(points[name] + random.normal(0, 0.04, len(points[name])), 3)
    order = random.permutation(len(points["x"]))
    moved = {name: values[order] for name, values in points.items()}
    moved |= {"x": moved["x"] - 770_001, "y": moved["y"] + 6_277_003}
    assert len(objects(points)) > 10
    for column in ("point_count", "length", "width", "height", "ground_z", "spacing"):
        assert objects(moved, column) == objects(points, column)


@pytest.mark.parametrize("reach", [300, 3000])
def test_near_pairs_are_those_of_a_full_comparison(reach):
    random = np.random.default_rng(0)
    xyz, group = random.integers(0, 3000, (300, 3)), random.integers(0, 5, 300)
    near = (((xyz[:, None] - xyz) ** 2).sum(axis=2) <= reach**2) & (group[:, None] != group)
    pairs = near_pairs(file_by_column(xyz, 8), np.full(300, reach), group)
    assert sorted(pairs[:, :2].tolist()) == np.argwhere(np.triu(near)).tolist()
