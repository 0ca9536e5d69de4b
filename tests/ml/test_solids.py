import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from ml.geometry.solids import measure_solids

FAR = np.array([650_000.0, 5_800_000.0, 40.0])
HEIGHTS = ("height_min", "height_p50", "height_p70", "height_max")


def walls(ring, low, high):
    return [
        ("W", [(*a, low), (*b, low), (*b, high), (*a, high)])
        for a, b in zip(ring, [*ring[1:], ring[0]], strict=True)
    ]


def level(ring, z):
    return [(*corner, z) for corner in ring]


def block(x=0, width=10, depth=6, high=6, low=0):
    """Faces as (letter, outer ring, holes...), wound outward."""
    ring = [(x, 0), (x + width, 0), (x + width, depth), (x, depth)]
    return [("G", level(ring[::-1], low)), *walls(ring, low, high), ("R", level(ring, high))]


def house(ridge=8):
    """10 by 6, with eaves at 6."""
    floor, south, _, north, _, _ = block()
    return [
        floor,
        south,
        north,
        ("W", [(10, 0, 0), (10, 6, 0), (10, 6, 6), (10, 3, ridge), (10, 0, 6)]),
        ("W", [(0, 6, 0), (0, 0, 0), (0, 0, 6), (0, 3, ridge), (0, 6, 6)]),
        ("R", [(0, 0, 6), (10, 0, 6), (10, 3, ridge), (0, 3, ridge)]),
        ("R", [(10, 6, 6), (0, 6, 6), (0, 3, ridge), (10, 3, ridge)]),
    ]


def flipped(faces):
    return [(letter, *(ring[::-1] for ring in rings)) for letter, *rings in faces]


def unlabelled(faces):
    return [("?", *rings) for _, *rings in faces]


def as_wkb(faces, turn=0.5):
    cos, sin = np.cos(turn), np.sin(turn)
    rotation = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    placed = [[np.array(ring) @ rotation + FAR for ring in rings] for _, *rings in faces]
    return shapely.MultiPolygon([(rings[0], rings[1:]) for rings in placed]).wkb


def letters(faces):
    return "".join(face[0] for face in faces)


def measure(faces, turn=0.5):
    wkb, surfaces = np.array([as_wkb(faces, turn)], object), np.array([letters(faces)], object)
    return {name: values[0] for name, values in measure_solids(wkb, surfaces).items()}


@pytest.mark.parametrize("change", [list, flipped, unlabelled, lambda f: flipped(unlabelled(f))])
def test_a_gabled_10_by_6_house_has_volume_420(change):
    assert measure(change(house())) == pytest.approx(
        {
            "volume_lod2": 420,
            "voxelised": False,
            "roof_area_lod2": 20 * 13**0.5,
            "wall_area_lod2": 32 * 6 + 12,
            "ridge_minus_eave": 2,
            "roof_shape": "slanted",
            "ground_z": 40,
        }
        | dict(zip(HEIGHTS, (6, 7, 7.4, 8), strict=True))
    )


def test_a_pyramids_median_height_is_that_of_half_its_plan():
    *sides, (_, eaves) = block()
    slopes = [("R", [eaves[k - 1], eaves[k], (5, 3, 10)]) for k in range(4)]
    found = measure(sides + slopes)
    assert found["volume_lod2"] == pytest.approx(360 + 80)
    assert found["height_p50"] == pytest.approx(10 - 4 * 0.5**0.5, abs=0.001)


@pytest.mark.parametrize("winding", [1, -1])
@pytest.mark.parametrize("floor", [True, False])
def test_a_courtyard_is_left_out_however_its_holes_are_wound(winding, floor):
    (_, ground), *sides, (_, roof) = block(width=10, depth=10, high=5)
    yard = [(2, 2), (2, 8), (8, 8), (8, 2)]
    faces = [("R", roof, level(yard[::winding], 5)), *sides, *walls(yard, 0, 5)]
    found = measure(unlabelled(faces + floor * [("G", ground, level(yard[::winding], 0))]))
    assert found["volume_lod2"] == pytest.approx(320, rel=1e-6 if floor else 0.01)
    assert (found["roof_area_lod2"], found["wall_area_lod2"]) == pytest.approx((64, 320))
    assert (found["roof_shape"], found["ridge_minus_eave"], found["height_p50"]) == ("flat", 0, 5)


def test_two_parts_of_6_and_9_m_are_stepped():
    found = measure(block() + block(x=10, width=5, high=9))
    assert (found["roof_shape"], found["voxelised"]) == ("stepped", False)
    assert (found["volume_lod2"], found["ridge_minus_eave"]) == pytest.approx((630, 8.7 - 6))
    assert [found[name] for name in HEIGHTS] == [6, 6, 9, 9]


def test_a_part_that_is_inside_out_is_added_and_not_subtracted():
    found = measure(unlabelled(block() + flipped(block(x=10, width=5, high=9))))
    assert found["voxelised"]
    assert (found["volume_lod2"], found["roof_area_lod2"]) == pytest.approx((630, 90), rel=0.01)


@pytest.mark.parametrize("change", [list, flipped])
@pytest.mark.parametrize(
    ("other", "volume"),
    [
        (block(x=5, high=9), 180 + 540),
        (block(x=2, width=5, high=12), 360 + 180),
        (block(), 360),
        (block(width=5, low=6, high=12), 360 + 180),
    ],
)
def test_what_two_parts_share_counts_once(other, volume, change):
    assert measure(change(block() + other))["volume_lod2"] == pytest.approx(volume, rel=0.01)


def test_a_corner_along_anothers_edge_is_no_gap():
    halves = [block(x, width=5)[-1] for x in (0, 5)]
    found = measure(block()[:-1] + halves)
    assert (found["volume_lod2"], found["voxelised"]) == (pytest.approx(360), False)


def test_an_unlabelled_underside_is_neither_roof_nor_ground():
    found = measure(unlabelled(block() + block(x=10, width=5, low=3)))
    assert (found["roof_area_lod2"], found["ground_z"]) == pytest.approx((90, 40))


def test_a_fall_to_drain_a_roof_is_no_slant_and_no_step():
    assert measure(house(ridge=6.2))["roof_shape"] == "flat"


@pytest.mark.parametrize("missing", [{0}, {1}, {3}, {5}, {3, 4}, {0, 1}, {0, 3, 4}])
@pytest.mark.parametrize("turn", [0, 0.5])
def test_a_house_with_faces_missing_is_filled_with_voxels(missing, turn):
    found = measure([face for k, face in enumerate(house()) if k not in missing], turn)
    assert (found["voxelised"], found["ground_z"]) == (True, 40)
    assert found["volume_lod2"] == pytest.approx(420, rel=0.02)


def test_a_house_with_no_roof_holds_at_least_what_its_walls_do_and_has_no_height():
    found = measure(house()[:5])
    assert 360 < found["volume_lod2"] < 420
    assert found["roof_shape"] is None and np.isnan(found["height_max"])


@given(st.lists(st.booleans(), min_size=7, max_size=7), st.integers(0, 7), st.floats(0, 6.3))
def test_flipping_any_faces_and_losing_one_keeps_the_volume(flips, lost, turn):
    faces = [flipped([f])[0] if flip else f for f, flip in zip(house(), flips, strict=True)]
    found = measure(faces[:lost] + faces[lost + 1 :], turn)
    assert found["volume_lod2"] == pytest.approx(420, rel=0.02)


def test_what_cannot_be_measured_is_unknown_and_spares_its_neighbours():
    line = [("W", [(0, 0, 0), (1, 0, 0), (2, 0, 0)])]
    useless = [None, b"junk", as_wkb([]), as_wkb(line), shapely.box(0, 0, 1, 1).wkb]
    wkb = np.array([*useless, as_wkb(house()[-1:]), as_wkb(house()[1:2]), as_wkb(house())], object)
    found = measure_solids(wkb, np.array([None, "", "", "W", "G", "R", "W", None], object))
    assert found["volume_lod2"] == pytest.approx([np.nan] * 7 + [420], nan_ok=True)
    assert found["height_max"] == pytest.approx([np.nan] * 7 + [8], nan_ok=True)
    assert found["roof_shape"].tolist() == [None] * 5 + ["slanted", None, "slanted"]
    assert not found["voxelised"].any()


@pytest.mark.parametrize("count", [0, 2])
def test_a_batch_with_no_faces_has_a_row_a_building(count):
    nothing = np.full(count, None)
    assert {len(values) for values in measure_solids(nothing, nothing).values()} == {count}
