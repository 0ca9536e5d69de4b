"""Loading reference meshes."""

import json

import numpy as np
import pytest
import trimesh

from citytwin import CitytwinError
from tests.files import column, rows
from warehouse.readers.meshes import read_mesh

SIZES = "SELECT length, width, height FROM cad_models ORDER BY model"


def write_box(path, sides=(4, 2, 1), **options):
    path.parent.mkdir(exist_ok=True)
    trimesh.creation.box(sides).apply_translation((100, 200, 300)).export(path, **options)
    return path


def stored(twin):
    [(vertices, faces)] = rows(twin, "SELECT vertices, faces FROM cad_models")
    return trimesh.Trimesh(np.reshape(vertices, (-1, 3)), np.reshape(faces, (-1, 3)))


@pytest.mark.parametrize(
    ("name", "up", "top"),
    [
        ("a.obj", None, (2, 1, 1)),
        ("a.STL", "Y", (2, 0.5, 2)),
        ("a.ply", "x", (0.5, 1, 4)),
        ("a.glb", None, (2, 0.5, 2)),
        ("a.glb", "z", (2, 1, 1)),
    ],
)
def test_a_box_stands_on_the_origin_in_metres_and_is_not_mirrored(twin, tmp_path, name, up, top):
    twin.load("cad", write_box(tmp_path / name, (400, 200, 100)), scale="cm", up=up)
    mesh = stored(twin)
    assert mesh.bounds.tolist() == [[-top[0], -top[1], 0], list(top)]
    assert mesh.volume == pytest.approx(8)


def test_the_parts_of_a_scene_are_put_in_their_places(twin, tmp_path):
    scene = trimesh.Scene()
    for x in (0, 5):
        move = trimesh.transformations.translation_matrix((x, 0, 0))
        scene.add_geometry(trimesh.creation.box((1, 1, 1)), transform=move)
    scene.export(tmp_path / "a.glb")
    twin.load("cad", tmp_path / "a.glb")
    assert rows(twin, SIZES) == [(6, 1, 1)]


def test_a_bollard_a_tram_and_a_tree_fit_but_millimetres_do_not(twin, tmp_path):
    for name, sides in ("a", (0.1, 0.1, 0.5)), ("b", (56, 2.4, 3.5)), ("c", (25, 25, 35)):
        assert twin.load("cad", write_box(tmp_path / f"{name}.obj", sides)).loaded == 1
    with pytest.raises(CitytwinError, match=r"--scale mm makes it 4 x 2 x 1\.5 m"):
        twin.load("cad", write_box(tmp_path / "d.obj", (4000, 2000, 1500)))


def test_a_mesh_that_stands_on_another_axis_gets_a_hint(twin, tmp_path):
    trimesh.creation.box((4, 1, 2)).apply_translation((0, 0.5, 0)).export(tmp_path / "a.obj")
    assert "--up y" in str(twin.load("cad", tmp_path / "a.obj"))
    assert "--up" not in str(twin.load("cad", tmp_path / "a.obj", up="y"))
    assert rows(twin, SIZES) == [(4, 2, 1)]


def test_a_table_describes_and_scales_each_model(twin, tmp_path):
    meshes = [write_box(tmp_path / name) for name in ("a.obj", "b.stl", "c.obj")]
    table = tmp_path / "cars.csv"
    table.write_text("Model;Brand;Class;Scale;Up;Seats\nA;O'Neil;van;0,5;;2\nB.STL;;;m;y;\nd;;;;;")
    report = twin.load("cad", meshes, scale=2, attributes=table)
    assert (report.loaded, report.rejected) == (3, 1)
    assert rows(twin, SIZES) == [(2, 1, 0.5), (4, 1, 2), (8, 4, 2)]
    [(*named, rest)] = rows(twin, "SELECT brand, class, attributes FROM cad_models WHERE model='a'")
    assert (named, json.loads(rest)) == (["O'Neil", "van"], {"Seats": "2"})
    assert rows(twin, "SELECT row_number, id FROM rejects") == [(4, "d")]
    with pytest.raises(CitytwinError, match=r"cars\.csv"):
        twin.export("sources", table)


def test_two_files_cannot_share_a_name(twin, tmp_path):
    twin.load("cad", write_box(tmp_path / "a.obj"))
    other = write_box(tmp_path / "A.stl")
    with pytest.raises(CitytwinError, match="would both be the model A"):
        twin.load("cad", other)
    twin.load("cad", other, replace=True)
    assert column(twin, "SELECT model FROM cad_models") == ["A"]


@pytest.mark.parametrize(
    ("name", "options", "lost"),
    [
        ("a.obj", {}, 4),
        ("a.stl", {}, 50),
        ("a.stl", {"file_type": "stl_ascii"}, 200),
        ("a.ply", {}, 13),
        ("a.ply", {"encoding": "ascii"}, 16),
        ("a.glb", {}, 12),
    ],
)
def test_a_truncated_mesh_is_refused(tmp_path, name, options, lost):
    path = write_box(tmp_path / name, **options)
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(CitytwinError, match=r"cut short|cannot be read"):
        read_mesh(path)


@pytest.mark.parametrize(
    ("last", "cause"),
    [("v 0 1 0", "no faces"), ("v 0 nan 0\nf 1 2 3", "NaN"), ("f 1 2 9", "cannot be read")],
)
def test_a_mesh_without_sound_faces_is_refused(tmp_path, last, cause):
    (tmp_path / "a.obj").write_text(f"v 0 0 0\nv 1 0 0\n{last}\n")
    with pytest.raises(CitytwinError, match=cause):
        read_mesh(tmp_path / "a.obj")


def test_an_obj_with_a_bom_indents_and_relative_numbers_keeps_its_shape(twin, tmp_path):
    text = "v 0 0 0\n  v 2 0 0\nv\t2 1 0\nf -3 -2 -1 # é\nv 0 0 3\nv 2 0 3\nv 2 1 3\nf -3 -2 -1"
    (tmp_path / "a.obj").write_text(text, encoding="utf-8-sig")
    twin.load("cad", tmp_path / "a.obj")
    assert rows(twin, SIZES) == [(2, 1, 3)]


def test_a_buffer_in_another_file_is_not_read(twin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = trimesh.exchange.gltf.export_gltf(trimesh.Scene(trimesh.creation.box()))
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    tree = files["model.gltf"]
    sizes = np.array([2, 20 + len(tree), len(tree)], "<u4").tobytes()
    (tmp_path / "a.glb").write_bytes(b"glTF" + sizes + b"JSON" + tree)
    with pytest.raises(CitytwinError, match=r"a\.glb"):
        twin.load("cad", tmp_path / "a.glb")
