"""Point clouds and scenes, from three objects whose tables are written out here."""

import json
import shutil
import struct

import duckdb
import laspy
import numpy as np
import pytest
import trimesh

import citytwin
from citytwin import CitytwinError
from tests.files import write_footprints

X, Y = 150_000, 450_000
OBJECTS = f"""
    CREATE OR REPLACE TABLE objects AS
    FROM (VALUES (1, 1, 1, 2), (2, 1, 2, 1), (3, 2, 3, NULL))
        AS _(object_id, group_id, subgroup_id, most_similar_id);
    CREATE OR REPLACE TABLE object_points AS
    SELECT (i // 2 + 1)::INTEGER AS object_id, {X}.001 + i AS x, {Y}.999 AS y, -0.123 AS z
    FROM range(6) AS _(i);
    CREATE OR REPLACE TABLE object_matches AS
    SELECT object_id, 'wedge' AS model, rmse::DOUBLE AS rmse, rmse < 0.1 AS matched,
        {X} + east::DOUBLE AS origin_x, {Y}::DOUBLE AS origin_y, 5::DOUBLE AS origin_z,
        heading::DOUBLE AS heading
    FROM (VALUES (1, 0.05, 0.001, 0), (2, 0.06, 10, 90), (3, 0.4, 20, 0))
        AS _(object_id, rmse, east, heading);
    INSERT INTO cad_models (model, brand, class, vertices, faces)
    VALUES ('wedge', 'Acme', 'coupe', [2, 0, 0, 0, 1, 0, 0, 0, 3], [0, 1, 2]);
"""


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bare")
    twin = citytwin.open(folder / "bare.duckdb")
    twin.load("buildings", write_footprints(folder / "in.gpkg", 1))
    return twin


@pytest.fixture(scope="module")
def built(bare):
    path = shutil.copy(bare.path, bare.path.with_name("built.duckdb"))
    with duckdb.connect(path) as con:
        con.execute(OBJECTS)
    return citytwin.open(path)


def read_points(path):
    if path.suffix == ".ply":
        return trimesh.load(path).metadata["_ply_raw"]["vertex"]["data"]
    return laspy.read(path)


def read_gltf(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


@pytest.mark.parametrize("name", ["out.ply", "out.laz", "out.LAS"])
@pytest.mark.parametrize("table", ["objects", "object_points"])
def test_objects_points_keep_their_millimetres_and_groups(built, tmp_path, table, name):
    assert built.export(table, tmp_path / name).row_count == 6
    points = read_points(tmp_path / name)
    order = np.argsort(np.array(points["x"]))
    expected = {
        "x": X + 0.001 + np.arange(6),
        "y": [Y + 0.999] * 6,
        "z": [-0.123] * 6,
        "object_id": [1, 1, 2, 2, 3, 3],
        "group_id": [1, 1, 1, 1, 2, 2],
        "subgroup_id": [1, 1, 2, 2, 3, 3],
        "most_similar_id": [2, 2, 1, 1, 0, 0],
    }
    for column, values in expected.items():
        assert np.array(points[column])[order] == pytest.approx(values, abs=1e-8)


def test_point_clouds_name_their_system(built, tmp_path):
    query = "SELECT object_id FROM objects WHERE group_id = 2"
    assert built.export(query, tmp_path / "out.laz").row_count == 2
    header = laspy.read(tmp_path / "out.laz").header
    assert (header.parse_crs().to_epsg(), header.are_points_compressed) == (28992, True)
    built.export(query, tmp_path / "out.ply")
    assert b"\ncomment crs EPSG:28992\n" in (tmp_path / "out.ply").read_bytes()


@pytest.mark.parametrize("name", ["out.ply", "out.laz"])
def test_any_numbers_become_properties_over_many_batches(bare, tmp_path, monkeypatch, name):
    monkeypatch.setattr("warehouse.export.points.BATCH", 1)
    query = """
        SELECT 6500000.001 + i AS X, 2 AS Y, 3 AS Z, 40 AS classification, i + 2 ** 40 AS big, i,
            i > 0 AS "is later", nullif(i, 0) / 2 AS "is-later", 'oak' AS species
        FROM range(5000) AS _(i)"""
    assert "not numbers: species" in str(bare.export(query, tmp_path / name))
    points = read_points(tmp_path / name)
    assert np.array(points["x"]) == pytest.approx(6500000.001 + np.arange(5000), abs=1e-8)
    assert set(points["classification"]) == {40}
    assert (points["big"][-1], points["i"][-1]) == (2**40 + 4999, 4999)
    assert points["is_later"][:2].tolist() == [0, 1]
    np.testing.assert_equal(points["is_later_2"][:2], [np.nan, 0.5])


def test_a_scene_places_one_shared_mesh_for_each_matched_object(built, tmp_path):
    report = built.export("objects", tmp_path / "out.glb")
    assert "2 placed models" in str(report)
    assert "Left out 1 object" in str(report)
    gltf, scene = read_gltf(tmp_path / "out.glb"), trimesh.load(tmp_path / "out.glb")
    extras = gltf["scenes"][0]["extras"]
    assert (len(gltf["meshes"]), extras["crs"]) == (1, "EPSG:28992")
    assert [n["extras"]["brand"] for n in gltf["nodes"] if "mesh" in n] == ["Acme", "Acme"]
    for node, corners in {
        "object 1: wedge": [[2.001, 0, 5], [0.001, 1, 5], [0.001, 0, 8]],
        "object 2: wedge": [[10, 2, 5], [9, 0, 5], [10, 0, 8]],  # its nose points north
    }.items():
        pose, mesh = scene.graph[node]
        east, up, south = trimesh.transform_points(scene.geometry[mesh].vertices, pose).T
        on_map = np.column_stack([east, -south, up]) + extras["origin"]
        assert on_map - [X, Y, 0] == pytest.approx(np.array(corners), abs=1e-5)


@pytest.mark.parametrize(
    ("condition", "count", "note"),
    [
        ("NOT matched", 1, "1 unmatched object"),
        ("rmse < 0.5", 3, "1 unmatched object"),
        ("object_id > 1 ORDER BY rmse", 1, "Left out 1 object"),
    ],
)
def test_only_a_query_that_chooses_by_fit_places_unmatched_objects(
    built, tmp_path, condition, count, note
):
    report = built.export(f"FROM object_matches WHERE {condition}", tmp_path / "out.glb")
    assert report.row_count == count
    assert note in str(report)


@pytest.mark.parametrize(
    ("query", "name", "message"),
    [
        ("buildings", "out.ply", "Select x, y and z"),
        ("SELECT object_id, x, y FROM object_points", "out.laz", "have no z"),
        ("FROM objects WHERE false", "out.ply", "no points"),
        ("FROM object_points WHERE false", "out.laz", "no points"),
        ("SELECT 1 AS x, 2 AS y, NULL AS z", "out.ply", "no x, y or z"),
        ("SELECT unnest([0, 5e6]) AS x, 2 AS y, 3 AS z", "out.las", "2,000 km"),
        ("SELECT 1 AS x, 2 AS y, 3 AS z, 256 AS classification", "out.laz", "0 to 255"),
        ("SELECT if(i < 3e5, '1', 'a') x, 2 y, 3 z FROM range(400000) _(i)", "out.ply", "convert"),
        ("buildings", "out.glb", "object_id"),
        ("FROM objects WHERE false", "out.glb", "no object"),
        ("FROM objects WHERE group_id = 2", "out.glb", "0.40 m off"),
    ],
)
def test_rows_that_cannot_be_written_are_explained(built, tmp_path, query, name, message):
    with pytest.raises(CitytwinError, match=message):
        built.export(query, tmp_path / name)
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize("name", ["out.laz", "out.glb"])
def test_objects_that_are_not_built_say_how_to_build_them(bare, tmp_path, name):
    with pytest.raises(CitytwinError, match="citytwin build"):
        bare.export("objects", tmp_path / name)
