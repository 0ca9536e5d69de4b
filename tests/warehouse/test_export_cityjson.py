"""CityJSON exports, measured here from their text, opened with cjio, and loaded back."""

import json
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import citytwin
from citytwin import CitytwinError
from tests.files import X, Y, box, column, write_footprints, write_text
from tests.warehouse.test_city_models import KINDS, Model, block
from warehouse.export import city_shapes

MEASURES = "ground_z, height_min, height_p50, height_p70, height_max, volume_lod1, volume_lod2"
ODD = 'b "é"'
SHAPES = {
    "007": box(),
    "yard": box(20) - box(22, 2, 4, 4),
    "pair": box(40) | box(55, width=5),
    ODD: box(70),
}


def shell_volume(faces, vertices):
    """Of a closed shell, in which each edge is run once each way. Positive if it faces out."""
    rings = [ring for face in faces for ring in face]
    edges = Counter(edge for r in rings for edge in zip(r, r[1:] + r[:1], strict=True))
    assert all(a != b and count == edges[b, a] == 1 for (a, b), count in edges.items())
    fans = [[r[0], a, b] for r in rings for a, b in pairwise(r[1:])]
    corners = np.array(vertices)[fans]
    return np.linalg.det((corners - corners[0, 0]) / 1000).sum() / 6


def exported(twin, query, path):
    report = twin.export(query, path)
    return json.loads(path.read_text(encoding="utf-8"), parse_constant=pytest.fail), report


def assert_loads_back(twin, path):
    """With the same heights and volumes, to the millimetre that the file keeps."""
    twin.export("buildings", path)
    query = f"SELECT building_id, {MEASURES} FROM building_features ORDER BY 1"
    with citytwin.open(path.with_name("back.duckdb")) as back:
        back.load("buildings", path)
        back.build("floors")
        before, after = (each.sql(query).set_index("building_id") for each in (twin, back))
        assert column(back, "SELECT count(given_floors) FROM buildings") == [0]  # no predictions
    assert after.index.equals(before.index)
    np.testing.assert_allclose(after.astype(float), before.astype(float), rtol=1e-3, atol=1e-3)


@pytest.fixture(scope="module")
def village(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("village"), Model()
    model.add("whole", model.shape(block(100), kinds=KINDS))
    model.add("open", model.shape(block(120)[1:]))
    plans = write_footprints(
        folder / "plans.parquet",
        list(SHAPES.values()),
        id=list(SHAPES),
        height=[6, 5, 3, None],
        ground_z=[-1.5, 2, 2, None],
        owner=["=A1", None, None, None],
    )
    with citytwin.open(folder / "village.duckdb") as twin:
        twin.load("buildings", plans)
        twin.load("buildings", write_text(folder / "in.json", model.text()), crs="EPSG:28992")
        twin.build("floors")
        yield twin


def test_each_building_gets_the_best_shape_that_is_known(village, tmp_path):
    model, report = exported(village, "buildings", tmp_path / "out.city.json")
    shapes = {key: each.get("geometry", []) for key, each in model["CityObjects"].items()}
    volumes = {
        (key, shape["lod"]): shell_volume(shape["boundaries"][0], model["vertices"])
        for key in shapes
        for shape in shapes[key]
        if shape["type"] == "Solid"
    }
    blocks = {"007": 600, "yard": 420, "pair-part-1": 300, "pair-part-2": 150}
    assert volumes == pytest.approx(
        {(k, "1"): v for k, v in blocks.items()} | {("whole", "2"): 600}
    )
    assert model["CityObjects"]["pair"]["children"] == ["pair-part-1", "pair-part-2"]
    assert [(s["type"], s["lod"]) for s in shapes["open"] + shapes[ODD]] == [
        ("MultiSurface", lod) for lod in "020"
    ]
    for key in ("whole", "007"):
        surfaces, [values] = shapes[key][-1]["semantics"].values()
        assert [surfaces[value]["type"] for value in values] == KINDS
    corners = np.array(model["vertices"])[shapes["007"][0]["boundaries"][0]].reshape(-1, 3)
    corners = corners * model["transform"]["scale"] + model["transform"]["translate"]
    assert [*corners.min(axis=0), *corners.max(axis=0)] == [X, Y, -1.5, X + 10, Y + 10, 4.5]
    assert report.row_count == 6 and "for want of a height: 1." in str(report)

    attributes = model["CityObjects"]["007"]["attributes"]
    assert attributes["floors_low"] <= attributes["floors"] <= attributes["floors_high"]
    assert (attributes["floors"], attributes["storeysAboveGround"]) == (2, 2)
    assert attributes["owner"] == "=A1"
    assert "storeysAboveGround" not in model["CityObjects"][ODD]["attributes"]


def test_a_query_selects_buildings_and_adds_its_columns(village, tmp_path):
    query = """FROM (VALUES ('yard', 9, 1.5), ('007', 1, 'nan'::DOUBLE), ('yard', 8, 2),
        ('no', 1, 1), (NULL, 1, 1)) AS rows(Building_ID, floors, "it's ""x"" ")"""
    model, report = exported(village, query, tmp_path / "out.json")
    found = {key: each["attributes"] for key, each in model["CityObjects"].items()}
    assert [(k, a["storeysAboveGround"], a['it\'s "x" ']) for k, a in found.items()] == [
        ("yard", 9, 1.5),
        ("007", 1, None),
    ]
    assert "2 rows of no known building" in str(report) and "1 further row" in str(report)
    assert exported(village, "FROM buildings LIMIT 0", tmp_path / "out.json")[0]["vertices"] == []
    with pytest.raises(CitytwinError, match="query with a building_id"):
        village.export("sources", tmp_path / "out.json")


@pytest.mark.parametrize("name", ["out.city.json", "out.city.jsonl"])
def test_an_export_in_batches_opens_in_cjio_and_loads_back(village, tmp_path, monkeypatch, name):
    monkeypatch.setattr("warehouse.export.city_selection.ROUND", 4)
    monkeypatch.setattr("warehouse.export.city_selection.BATCH", 2)
    assert_loads_back(village, tmp_path / name)
    # In a process of its own: importing cjio makes the json module round all numbers.
    source = "stdin" if name.endswith("jsonl") else tmp_path / name
    command = [Path(sys.executable).with_name("cjio"), source, "info"]
    info = subprocess.check_output(command, input=(tmp_path / name).read_bytes()).decode()
    assert "version = 2.0" in info and "EPSG = 28992" in info
    assert "Building (6)" in info and "BuildingPart (2)" in info


def test_the_scanned_town_loads_back(town, tmp_path):
    assert_loads_back(town, tmp_path / "town.city.json")


@given(st.sets(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1), st.integers(1, 50))
def test_any_plan_of_squares_gives_closed_blocks_of_its_volume(cells, height):
    plan = shapely.union_all([box(10 * i, 10 * j) for i, j in cells])  # with yards, some pinched
    polygons, building = city_shapes.plans(np.array([plan.wkb], object), np.array([X, Y, 0]))
    blocks = city_shapes.blocks(polygons, building, np.array([0]), np.array([1000 * height]))
    vertices, numbers = np.unique(blocks.corners, axis=0, return_inverse=True)
    volumes = [
        shell_volume([[numbers[blocks.ring == r].tolist() for r in np.flatnonzero(own)]], vertices)
        for own in (blocks.shape[blocks.face] == shape for shape in range(len(polygons)))
    ]
    assert min(volumes) > 0 and sum(volumes) == pytest.approx(100 * len(cells) * height, rel=1e-3)
    assert city_shapes.is_solid(blocks).all()
    assert not city_shapes.is_solid(blocks._replace(corners=-blocks.corners)).any()
