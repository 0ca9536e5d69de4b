import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from ml.geometry.grid import make_grid, points_near
from ml.geometry.heights import measure_heights
from ml.geometry.outlines import outlines
from ml.geometry.quantiles import quantile
from tests.files import X, Y, box, scene

AREA = (X - 60, Y - 60, X + 90, Y + 90)


def measure(shape, x, y, z, classes):
    points = {
        "x": x,
        "y": y,
        "z": z,
        "classification": classes,
        "last_return": np.ones(len(x), bool),
    }
    return {name: v[0] for name, v in measure_heights(points, np.array([shape]), AREA).items()}


def gable(x, y):
    """Over box(): eaves at 8, the ridge at 11. The ground is at 2."""
    return 11 - 0.6 * np.abs(y - 5)


def test_a_gable_from_6_to_9_m_has_its_70th_percentile_at_8_1():
    found = measure(box(), *scene({box(): gable}))
    assert (found["ground_z"], found["point_count"], found["coverage"]) == (2, 1600, 1)
    assert [found[f"height_{k}"] for k in ("p50", "p70", "max")] == pytest.approx(
        [7.5, 8.1, 9], abs=0.08
    )
    assert 6 < found["height_min"] < 6.4


@pytest.mark.parametrize("only_ground_is_classed", [False, True])
def test_a_tree_over_the_roof_and_noise_change_nothing(only_ground_is_classed):
    x, y, z, classes = scene({box(): 8.0})
    random = np.random.default_rng(0)
    leaves = shapely.contains_xy(box(-3, -3, 10, 10), x, y) & (random.random(len(x)) < 0.6)
    z[leaves], classes[leaves] = random.uniform(12, 17, leaves.sum()), 5
    if only_ground_is_classed:
        classes[classes != 2] = 1
    z[::50], classes[::50] = 300, 18
    z[1::50], classes[1::50] = -40, 7
    found = measure(box(), x, y, z, classes)
    assert (found["height_min"], found["height_p70"], found["height_max"]) == (6, 6, 6)
    assert found["by_shape"] == only_ground_is_classed


def test_a_tree_on_an_empty_plot_is_no_roof():
    x, y, z, classes = scene({box(): lambda x, y: np.random.default_rng(0).uniform(8, 14, len(x))})
    assert np.isnan(measure(box(), x, y, z, np.where(classes == 6, 1, classes))["height_p70"])


def test_on_a_slope_the_ground_is_that_of_the_buildings_middle():
    found = measure(box(), *scene({box(): 20.0}, ground=lambda x, y: 10 + 0.3 * x))
    assert (found["ground_z"], found["height_p70"]) == pytest.approx((11.5, 8.5), abs=0.05)


def test_what_stands_in_a_courtyard_is_not_the_roof():
    ring = box(0, 0, 30, 30) - box(5, 5, 20, 20)
    found = measure(ring, *scene({ring: 12.0, box(6, 6, 18, 18): 40.0}))
    assert (found["height_p70"], found["height_max"], found["coverage"]) == (10, 10, 1)


def test_a_building_enclosed_by_others_finds_ground_farther_out():
    found = measure(box(), *scene({box(-10, -10, 30, 30): 30.0, box(): 9.0}))
    assert (found["ground_z"], found["height_max"]) == (2, 7)


def test_the_neighbours_eaves_over_an_empty_plot_give_no_height():
    found = measure(box(), *scene({box(-10, 0, 10.3): 9.0, box(9.7): 9.0}))
    assert np.isnan(found["height_p70"])
    assert found["coverage"] == 0


def test_a_wet_roof_that_answers_only_along_its_rim_is_measured():
    x, y, z, classes = scene({box(): 5.0})
    keep = ~shapely.contains_xy(box().buffer(-0.3), x, y)
    found = measure(box(), x[keep], y[keep], z[keep], classes[keep])
    assert (found["height_p70"], found["coverage"]) == (3, 0)


@given(st.integers(0, 10**6), st.sampled_from([-0.4, 0.0, 3.0, 12.0]))
def test_points_near_a_polygon_are_those_that_shapely_finds(seed, reach):
    random = np.random.default_rng(seed)
    discs = shapely.buffer(
        shapely.points(random.uniform(0, 30, (6, 2)) + np.array([X, Y])), 7, quad_segs=2
    )
    shape = shapely.union_all(discs[:4]) - shapely.union_all(shapely.buffer(discs[4:], -4))
    x, y = random.uniform(-25, 55, (2, 1500)) + np.array([[X], [Y]])
    grid = make_grid(x, y, np.arange(1500.0), np.ones(1500, bool), AREA)
    edges, _, bounds = outlines(np.array([shape]))
    found = np.empty(1501, dtype=np.int64)
    count = points_near(grid, edges, bounds[0], reach, found)
    distance = shapely.distance(shape.boundary, shapely.points(x, y))
    signed = np.where(shapely.contains_xy(shape, x, y), -distance, distance)
    assert sorted(grid.xyz[found[:count], 2]) == np.flatnonzero(signed <= reach).tolist()


@given(st.lists(st.integers(-5, 5) | st.floats(-100, 100), min_size=1), st.sampled_from([0.5, 0.7]))
def test_the_quantile_is_numpys(values, share):
    assert quantile(np.array(values, float), share) == pytest.approx(
        np.quantile(values, share), abs=1e-9
    )


def test_a_roof_over_less_than_half_its_footprint_keeps_its_height():
    found = measure(box(), *scene({box(0, 0, 10, 4): 8.0, box(-25, -25, 20, 20): 30.0}))
    assert (found["height_p50"], found["height_p70"]) == (6, 6)
    assert found["coverage"] < 0.5
