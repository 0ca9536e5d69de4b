"""Rays from above, on meshes whose top is known."""

import numpy as np
import pytest
import trimesh

from ml.objects.visible import seen_from_above


def test_a_4_by_2_box_shows_32_points_of_its_lid_at_half_a_metre():
    box = trimesh.creation.box([4, 2, 1])
    points = seen_from_above(box.vertices, box.faces, 0.5)
    assert points[:, 2].tolist() == [0.5] * 32
    assert np.unique(points[:, 1]).tolist() == [-0.75, -0.25, 0.25, 0.75]


def test_a_ball_at_map_coordinates_shows_its_upper_half():
    ball, centre = trimesh.creation.icosphere(4), np.array([7e5, 6e6, 30])
    points = seen_from_above(ball.vertices + centre, ball.faces, 0.05) - centre
    assert len(points) == pytest.approx(np.pi / 0.05**2, rel=0.02)
    assert np.linalg.norm(points, axis=1) == pytest.approx(1, abs=0.005)
    assert points[:, 2].min() >= 0


@pytest.mark.parametrize("size", [[0.05, 0.05, 6], [0, 2, 6]])
def test_a_pole_or_a_sheet_that_slips_between_the_rays_shows_its_tip(size):
    pole = trimesh.creation.box(size)
    points = seen_from_above(pole.vertices, pole.faces, 0.25)
    assert len(points) == 4
    assert points[0, 2] == 3
