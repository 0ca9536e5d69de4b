"""Synthetic scenes whose ground is known."""

import numpy as np
import pytest

from ml.geometry.ground import is_ground
from ml.geometry.ground_raster import lowest_points


def ground_of(x, y, z):
    points = {"x": x + 650_000.3, "y": y + 6_800_000.7, "z": z + 300}
    chosen = lowest_points(*points.values())
    lowest = {axis: values[chosen] for axis, values in points.items()}
    possible = np.ones(len(chosen), dtype=bool)
    return is_ground(points, lowest | {"possible": possible, "known": ~possible})


def flat(side, density):
    random, count = np.random.default_rng(0), int(side * side * density)
    return *random.uniform(0, side, (2, count)), random.normal(0, 0.03, count)


def within(x, y, west, south, width, depth):
    return (x > west) & (x < west + width) & (y > south) & (y < south + depth)


@pytest.mark.parametrize("density", [16, 100, 250])
def test_a_noisy_car_park_is_ground_and_its_car_and_hedge_are_not(density):
    x, y, z = flat(30, density)
    car, hedge = within(x, y, 5, 5, 4.5, 1.9), within(x, y, 3, 20, 24, 2)
    found = ground_of(x, y, z + 1.4 * car + 0.6 * hedge)
    assert not found[car | hedge].any()
    assert found[~car & ~hedge].mean() > 0.9999


@pytest.mark.parametrize("corner", [(60, 60), (-1, 60), (-1, -1)], ids=["inside", "edge", "corner"])
@pytest.mark.parametrize("height", [4, 12])
def test_a_warehouse_of_100_m_is_not_ground_but_its_courtyard_is(corner, height):
    x, y, z = flat(220, 2)
    yard = within(x, y, corner[0] + 70, corner[1] + 70, 12, 12)
    roof = within(x, y, *corner, 100, 100) & ~yard
    found = ground_of(x, y, z + height * roof)
    assert not found[roof].any()
    assert found[yard].mean() > 0.95 and found[~roof].mean() > 0.999


def test_a_wide_roof_of_two_levels_is_not_ground():
    x, y, z = flat(260, 2)
    low, high = within(x, y, 40, 40, 180, 180), within(x, y, 40, 40, 100, 180)
    assert not ground_of(x, y, z + 5 * low + 5 * high)[low].any()


@pytest.mark.parametrize("slope", [0.1, 0.3, 0.7])
def test_a_hillside_is_ground_to_its_edges_and_its_house_is_not(slope):
    x, y, z = flat(120, 4)
    house = within(x, y, 50, 50, 10, 10)
    found = ground_of(x, y, z + np.where(house, slope * 60 + 4, slope * x))
    assert not found[house].any() and found[~house].mean() > 0.99


def test_terraces_are_ground():
    x, y, z = flat(120, 4)
    assert ground_of(x, y, z + 3 * (x // 30)).mean() > 0.97


def test_a_built_up_island_within_high_quays_is_ground():
    x, y, z = flat(200, 2)
    island = within(x, y, 30, 30, 140, 140)
    houses = within(x, y, 40, 40, 120, 120) & (x % 30 > 10) & (y % 30 > 5)
    found = ground_of(x, y, z + 4 * island + 10 * houses)
    assert not found[houses].any() and found[island & ~houses].mean() > 0.95


def test_low_outliers_and_a_river_without_returns_cost_no_ground():
    x, y, z = flat(120, 4)
    x, y, z = (values[np.abs(x - 60) > 15] for values in (x, y, z))
    outlier = np.arange(len(x)) % 500 == 0
    found = ground_of(x, y, z + (x > 60) - 8 * outlier)
    assert not found[outlier].any() and found[~outlier].mean() > 0.999


@pytest.mark.parametrize(("east", "north"), [(0, 0), (1, 0), (0, 1), (1, 1)])
@pytest.mark.parametrize("count", [0, 1, 2, 50])
def test_a_few_level_points_on_a_line_are_ground(count, east, north):
    along = np.arange(count) * 0.7
    assert ground_of(along * east, along * north, 0 * along).sum() == count


def test_a_crowded_square_passes_over_its_lowest_point_in_fifty():
    z = np.random.default_rng(0).permutation(100).astype(float)
    x = np.r_[np.full(100, 0.5), 3.2, 3.8]
    z = np.r_[z, 9, 7]
    assert z[lowest_points(x, 0 * x, z)].tolist() == [2, 7]
