import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from tests.files import X, Y, box, scene
from tests.ml.test_heights import gable, measure


def form(shape, x, y, z, classes, by_shape=False):
    found = measure(shape, x, y, z, np.where(by_shape & (classes == 6), 1, classes))
    return found["roof_shape"], found["ridge_minus_eave"]


@pytest.mark.parametrize("by_shape", [False, True])
@pytest.mark.parametrize(
    ("roofs", "shape", "rise"),
    [
        ({box(): 8.0}, "flat", 0),
        ({box(): lambda x, y: 8 + 0.08 * x}, "flat", 0),
        ({box(): 8.0, box(4, 4, 1, 1): 10.0}, "flat", 0),
        ({box(): 8.0, box(0, 0, 5, 10): 11.0}, "stepped", 2.7),
        ({box(): gable}, "slanted", 3),
        ({box(): gable, box(4, 4, 1, 1): 13.0}, "slanted", 3),
        ({box(): lambda x, y: 8 + 0.3 * x}, "slanted", 3),
        ({box(): gable, box(0, 0, 3, 10): lambda x, y: 4 + 0.3 * x}, "slanted", 3),
    ],
    ids=["flat", "fall", "vent", "two levels", "gable", "chimney", "pent", "lean-to"],
)
def test_a_roof_has_its_shape_and_rise(roofs, shape, rise, by_shape):
    assert form(box(), *scene(roofs), by_shape) == (shape, pytest.approx(rise, abs=0.3))


def test_a_roof_seen_only_along_its_rim_has_no_known_shape():
    x, y, z, classes = scene({box(): 5.0})
    keep = ~shapely.contains_xy(box().buffer(-0.3), x, y)
    shape, rise = form(box(), x[keep], y[keep], z[keep], classes[keep])
    assert shape is None and np.isnan(rise)


def test_an_empty_plot_has_no_roof_shape():
    shape, rise = form(box(), *scene({}))
    assert shape is None and np.isnan(rise)


@given(st.integers(0, 10**6), st.integers(2, 30), st.sampled_from([0, 2, 3, 5]), st.booleans())
def test_the_rise_is_found_at_any_density_and_heading_among_walls(seed, density, rise, by_shape):
    random = np.random.default_rng(seed)
    along, across = random.uniform(-10, 10, (2, 400 * density))
    on_roof = (np.abs(along) < 6) & (np.abs(across) < 5)
    z = np.where(on_roof, 8 + rise * (1 - np.abs(across) / 5), 2)
    count = 12 * density  # a tenth as many again, on the long walls
    along = np.append(along, random.uniform(-6, 6, count))
    across = np.append(across, random.choice([-4.95, 4.95], count))
    z = np.append(z, random.uniform(2, 8, count)) + random.normal(0, 0.03, len(along))
    classes = np.append(np.where(on_roof, 6, 2), np.full(count, 6))
    turn = np.exp(1j * random.uniform(0, np.pi))
    place = (along + 1j * across) * turn + complex(X, Y)
    corners = np.array([-6 - 5j, 6 - 5j, 6 + 5j, -6 + 5j]) * turn + complex(X, Y)
    shape = shapely.Polygon(np.column_stack([corners.real, corners.imag]))
    found = form(shape, place.real.copy(), place.imag.copy(), z, classes, by_shape)
    assert found == ("slanted" if rise else "flat", pytest.approx(rise, rel=0.25))
