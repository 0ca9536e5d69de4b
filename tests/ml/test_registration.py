from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from ml.objects import pairs as pairs_module
from ml.objects.pairs import compare_pairs

MAP = np.array([770_500.0, 6_277_600.0, 20.0])


def car(rng, count=400, length=4.4):
    """Seen from above: a long bonnet towards +x, and a roof over the rest."""
    x, y = rng.uniform(-0.5, 0.5, count), rng.uniform(-0.9, 0.9, count)
    z = np.interp(x, [-0.5, -0.35, 0.05, 0.25, 0.5], [1.0, 1.5, 1.5, 0.95, 0.8]) - 0.2 * y**2
    return np.column_stack([x * length, y, z])


def ball(rng, count=500):
    points = rng.normal(size=(count, 3))
    return 2 * points / np.linalg.norm(points, axis=1, keepdims=True)


def lattice(*counts):
    return np.indices(counts).reshape(3, -1).T * 0.3


def without_axes(points):
    """Equally spread in every direction, so that its principal axes are arbitrary."""
    centred = points - points.mean(axis=0)
    return np.linalg.svd(centred, full_matrices=False)[0] * np.sqrt(len(points))


SHAPES = {
    "car": car,
    "crown": ball,
    "crown without axes": lambda rng: without_axes(ball(rng)),
    "bush without axes": lambda rng: without_axes(rng.normal(size=(60, 3))),
    "large tree": lambda rng: rng.normal(size=(5000, 3)),
    "cube": lambda rng: lattice(6, 6, 6),
    "square post": lambda rng: lattice(3, 3, 12),
    "square plane": lambda rng: lattice(7, 7, 1),
    "line": lambda rng: np.outer(rng.random(40), [1, 2, 3]),
    "duplicates": lambda rng: np.repeat(rng.random((3, 3)), 30, axis=0),
    "one place": lambda rng: np.ones((20, 3)),
    "two points": lambda rng: rng.random((2, 3)),
    "one point": lambda rng: rng.random((1, 3)),
}


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(0)
    clouds = [make(rng) + MAP + 10 * rng.random(3) for make in SHAPES.values()]
    pairs = np.column_stack(np.triu_indices(len(clouds), 1))
    return clouds, pairs, *compare_pairs(clouds, pairs)


def compare(a, b, **options):
    rmse, transforms = compare_pairs([a, b], np.array([[0, 1]]), **options)
    return rmse[0], transforms[0]


def both_directions(a, b, transform):
    moved = b @ transform[:, :3].T + transform[:, 3]
    return [np.sqrt(np.mean(KDTree(q).query(p)[0] ** 2)) for p, q in ((a, moved), (moved, a))]


def test_sticks_of_2_and_4_m_differ_by_1_m():
    # Both ends of the long one are 1 m out at best. The short one can do no better: 1 m too.
    rmse, _ = compare(np.array([[0.0, 0, 0], [2, 0, 0]]), np.array([[5.0, 5, 0], [5, 5, 4]]))
    assert rmse == pytest.approx(1, abs=1e-3)


def test_a_point_differs_from_a_6_by_8_rectangle_by_5():
    corners = np.array([[0.0, 0, 0], [6, 0, 0], [0, 8, 0], [6, 8, 0]])
    rmse, transform = compare(corners, np.array([[9.0, 9, 9]]))
    assert rmse == pytest.approx(5)
    assert transform @ [9, 9, 9, 1] == pytest.approx([3, 4, 0], abs=1e-4)


@pytest.mark.parametrize("upright", [False, True])
@pytest.mark.parametrize("name", SHAPES)
def test_a_moved_and_shuffled_copy_does_not_differ(name, upright):
    rng = np.random.default_rng(1)
    for attempt in range(8):
        cloud = SHAPES[name](rng)
        turn = Rotation.random(rng=rng) if attempt else Rotation.from_rotvec([np.pi, 0, 0])
        if upright:
            turn = Rotation.from_rotvec([0, 0, rng.uniform(0, 7)])
        copy = rng.permutation(turn.apply(cloud)) + MAP
        rmse, transform = compare(cloud, copy, upright=upright)
        assert rmse < 1e-4
        assert max(both_directions(cloud, copy, transform)) < 1e-4


@pytest.mark.parametrize("name", SHAPES)
def test_a_copy_rounded_to_millimetres_differs_by_less_than_one(name):
    rng = np.random.default_rng(2)
    for _ in range(8):
        cloud = SHAPES[name](rng)
        assert compare(cloud, Rotation.random(rng=rng).apply(cloud).round(3))[0] < 1e-3


def test_a_tilted_noisy_copy_that_lost_points_is_found():
    rng = np.random.default_rng(3)
    for _ in range(20):
        cloud = car(rng)
        noisy, turn = cloud[20:] + rng.normal(0, 0.005, (380, 3)), Rotation.random(rng=rng)
        transform = compare(cloud, turn.apply(noisy))[1]
        assert (Rotation.from_matrix(transform[:, :3]) * turn).magnitude() < np.radians(1)


def test_half_a_car_is_not_near_a_whole_one():
    whole = car(np.random.default_rng(4))
    assert compare(whole, whole[whole[:, 0] > 0])[0] > 0.4


def test_the_transform_is_rigid_and_gives_the_rmse(mixed):
    clouds, pairs, rmse, transforms = mixed
    for (a, b), value, transform in zip(pairs, rmse, transforms, strict=True):
        turn = transform[:, :3]
        assert turn @ turn.T == pytest.approx(np.eye(3), abs=1e-12)
        assert np.linalg.det(turn) > 0
        directions = both_directions(clouds[a], clouds[b], transform)
        assert min(abs(value - each) for each in directions) < 1e-7


def test_swapping_a_pair_inverts_the_transform_and_keeps_the_rmse(mixed):
    clouds, pairs, rmse, transforms = mixed
    swapped, inverses = compare_pairs(clouds, pairs[:, ::-1])
    assert np.array_equal(swapped, rmse)
    assert inverses[:, :, :3] == pytest.approx(transforms[:, :, :3].transpose(0, 2, 1))


def test_neither_other_pairs_nor_workers_change_a_result(mixed, monkeypatch):
    clouds, pairs, rmse, transforms = mixed
    monkeypatch.setattr(pairs_module, "BLOCK_POINTS", 1500)
    rows = np.random.default_rng(5).permutation(len(pairs))[:40]
    with ThreadPoolExecutor(3) as pool:

        def run(task, arguments):
            return pool.map(lambda each: task(*each), arguments)

        again = compare_pairs(clouds, pairs[rows], run, workers=3)
    assert np.array_equal(again[0], rmse[rows])
    assert np.array_equal(again[1], transforms[rows])


def test_map_coordinates_change_nothing():
    rng = np.random.default_rng(6)
    clouds = [make(rng, count) for make in (car, ball) for count in (25, 90, 300, 1000)]
    pairs = np.column_stack(np.triu_indices(len(clouds), 1))
    on_the_map = compare_pairs([cloud + MAP for cloud in clouds], pairs)[0]
    assert on_the_map == pytest.approx(compare_pairs(clouds, pairs)[0], abs=1e-8)


def test_upright_tells_front_from_back_and_never_tilts():
    rng = np.random.default_rng(7)
    for _ in range(40):
        turn = Rotation.from_rotvec([0, 0, rng.uniform(0, 7)])
        scan = turn.apply(car(rng, 200, length=4.3) + rng.normal(0, 0.03, (200, 3))) + MAP
        transform = compare(scan, car(rng, 800), upright=True)[1]
        assert transform[2, :3] == pytest.approx([0, 0, 1], abs=1e-12)
        assert (Rotation.from_matrix(transform[:, :3]) * turn.inv()).magnitude() < np.radians(5)


def test_no_pairs_give_no_rows():
    rmse, transforms = compare_pairs([], np.empty((0, 2), int))
    assert (rmse.shape, transforms.shape) == ((0,), (0, 3, 4))


@pytest.mark.parametrize("cloud", [np.empty((0, 3)), np.array([[0, 0, np.nan]])])
def test_an_empty_or_unknown_cloud_is_refused(cloud):
    with pytest.raises(ValueError, match="all of them finite"):
        compare(cloud, np.zeros((1, 3)))
