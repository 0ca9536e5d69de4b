"""What is compared of a CAD model."""

import trimesh

from ml.objects.model_cloud import model_cloud


def block(low, high):
    return trimesh.creation.box(bounds=[low, high])


def test_a_vans_rear_step_is_left_out_and_its_roof_kept():
    van = block([0, 0, 0], [5, 2, 2.5]) + block([5, 0, 0.4], [5.2, 2, 0.5])
    points = model_cloud(van.vertices, van.faces, 0.1)
    assert set(points[:, 2].round(6)) == {2.5} and len(points) == 125 * 50


def test_a_mat_and_a_thin_pole_keep_their_points():
    for mesh in (block([0, 0, 0], [2, 1, 0.1]), block([0, 0, 0], [0.01, 0.01, 4])):
        assert len(model_cloud(mesh.vertices, mesh.faces, 0.2)) >= 4
