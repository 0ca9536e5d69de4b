"""Lower bounds, and the work that they save without changing any result."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform
from scipy.spatial.transform import Rotation

from ml.objects.bounds import extents, lower_bounds
from ml.objects.hierarchy import dendrogram
from ml.objects.matching import best_models
from ml.objects.matrix import Matrix, compare_nearest, compare_within
from ml.objects.pairs import compare_pairs


def blob(random):
    """Anything from a point or a pole to a slab or a ball."""
    sides = random.choice([0, 0.1, 1, 2, 5], 3) * random.uniform(0.8, 1.2, 3)
    points = random.random((random.choice([1, 2, 30, 120]), 3)) * sides
    return Rotation.random(rng=random).apply(points) + random.normal(0, 1e6, 3)


def bound(a, b):
    return lower_bounds(extents([a, b]), 0, np.array([1]))[0]


def test_two_points_5_m_apart_are_2_m_from_fitting_two_1_m_apart():
    long, short = np.array([[0, 0, 0], [3, 4, 0.0]]), np.array([[0, 0, 0], [0, 0, 1.0]])
    assert bound(long, short) == bound(short, long) == pytest.approx(2, abs=1e-4)


def test_a_square_cannot_fit_a_pole_as_long_as_its_diagonal():
    square = np.array([[1, 1, 0], [1, -1, 0], [-1, 1, 0], [-1, -1, 0.0]])
    pole = np.linspace([0, 0, 0], [0, 0, 8**0.5], 50)
    assert bound(square, pole) == pytest.approx(1, abs=1e-4)


@given(st.integers(0, 10**6))
def test_the_bound_never_exceeds_an_rmse_that_a_motion_attains(seed):
    random = np.random.default_rng(seed)
    a, b = blob(random), blob(random)
    [rmse], _ = compare_pairs([a, b], np.array([[0, 1]]))
    assert bound(a, b) <= rmse
    # A shrunken copy in place is as good a fit as there is, so here the bound is nearly tight.
    smaller = a.mean(axis=0) + (a - a.mean(axis=0)) * random.random()
    gaps = KDTree(smaller).query(a)[0], KDTree(a).query(smaller)[0]
    assert bound(a, smaller) <= max(np.sqrt(np.mean(each**2)) for each in gaps)


def test_the_diameter_of_a_large_cloud_is_exact():
    cloud = np.random.default_rng(0).normal(size=(1500, 3))
    assert extents([cloud]).diameters[0] == pytest.approx(pdist(cloud).max())


@pytest.fixture(scope="module", params=[0, 1])
def scene(request):
    random = np.random.default_rng(request.param)
    clouds = [blob(random) for _ in range(40)]
    rmse, _ = compare_pairs(clouds, np.column_stack(np.triu_indices(40, 1)))
    return clouds, squareform(rmse)


def same_group(labels):
    return labels[:, None] == labels


@pytest.mark.parametrize("ceiling", [0.05, 0.4])
def test_pruning_keeps_the_groups_and_the_most_similar_of_the_full_matrix(scene, ceiling):
    clouds, full = scene
    matrix, sizes = Matrix(len(clouds)), extents(clouds)
    look_up = lambda pairs: full[tuple(pairs.T)]  # noqa: E731
    list(compare_within(matrix, sizes, ceiling, look_up))
    compare_nearest(matrix, sizes, look_up)
    assert np.isnan(matrix.values).mean() > 0.4
    itself = np.diag(np.full(len(clouds), np.inf))
    pruned = squareform(np.nan_to_num(matrix.values, nan=np.inf), checks=False)
    assert ((pruned + itself).argmin(axis=1) == (full + itself).argmin(axis=1)).all()

    order, joins_at = dendrogram(matrix, ceiling)
    for cut in np.linspace(0.01, ceiling, 7):
        groups = np.cumsum(~(joins_at <= cut))[np.argsort(order)]
        expected = fcluster(linkage(squareform(full), "complete"), cut, "distance")
        assert (same_group(groups) == same_group(expected)).all()


def test_pruned_matching_finds_the_best_of_all_models(scene):
    clouds, full = scene

    def look_up(pairs):
        return full[tuple(pairs.T)], np.tile(pairs[:, 1, None, None], (1, 3, 4))

    best = best_models(extents(clouds), np.arange(15) % 6, look_up)
    assert (best.models == full[:25, 25:].argmin(axis=1)).all()
    assert (best.transforms[:, 0, 0] == best.models + 25).all()
    assert best.comparisons < 25 * 15 / 2
