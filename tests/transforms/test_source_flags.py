"""IFC models and net floor areas, set against the register and the heights."""

import json
import shutil

import pytest
import shapely
from pyproj import Transformer

from citytwin import CitytwinError, Twin
from tests.files import box, column, rows, write_footprints, write_text
from tests.ifc_files import three_rooms
from warehouse.connection import load_spatial, transaction
from warehouse.schema import insert_row

THREE = 7.95  # m: three floors by the height rule
# id: footprint, height, recorded floors
BUILDINGS = {
    "01": (box(0), THREE, 3),
    "02": (box(100), THREE, 9),
    "03": (box(200), THREE, 3),
    "04": (box(300), 10 * THREE, None),
    "05": (box(400), None, 2),
    "06": (box(410), THREE, None),
    "07": (box(500), THREE, None),
    "08": (box(620), THREE, None),
    "09": (box(600, 0, 5, 30) | box(600, 20, 30, 10), THREE, None),  # 10 m off, with a wall in line
}


def outline(shape, crs="EPSG:28992"):
    move = Transformer.from_crs(28992, crs, always_xy=True).transform
    return {"crs": crs, "outline": shapely.transform(shape, move, interleaved=False).wkt}


def site(shape, is_trusted=True):
    place = Transformer.from_crs(28992, 4326).transform(*shape.centroid.coords[0])
    return {"latitude": place[0], "longitude": place[1], "site_is_trusted": is_trusted}


# model: its row of ifc_models, its storeys, the building and the odd one out that are expected
MODELS = {
    "agrees": (outline(box(0), "EPSG:25831"), 3, "01", None),
    "wing": (outline(box(0, 0, 4, 10)), 1, "01", "model"),
    "typed": ({"building_id": "NL.IMBAG.Pand.2"} | outline(box(0)), 3, "02", "register"),
    "by site": (site(box(200)), 8, "03", "model"),
    "no record": ({"building_id": "4"}, 2, "04", "scan"),
    "no height": ({"building_id": "5"}, 4, "05", "register"),
    "no storeys": ({"building_id": "7"}, None, "07", None),
    "mistyped": ({"building_id": "99"} | outline(box(0)), 3, None, None),
    "astray": (outline(box(9, 9)) | site(box(0)), 3, None, None),
    "default site": (site(box(500), is_trusted=False), 3, None, None),
    "between two": (site(box(403)), 3, None, None),
}
UNITS = """building_id,id,net_area
1,a,380
2,b,950
3,c,3000
4,shared,9000
7,shared,9000
6,d,750
8,e,750
"""


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    twin = Twin(folder / "first.duckdb")
    shapes, heights, floors = map(list, zip(*BUILDINGS.values(), strict=True))
    path = write_footprints(
        folder / "a.parquet", shapes, id=list(BUILDINGS), height=heights, floors=floors
    )
    twin.load("buildings", path)
    twin.load("units", write_text(folder / "units.csv", UNITS))
    twin.load("ifc", three_rooms().save(folder / "unplaced.ifc"))
    with transaction(twin.path) as con:
        load_spatial(con)
        for model, (row, storeys, *_) in MODELS.items():
            values = {k: v for k, v in row.items() if k != "outline"}
            insert_row(
                con, "ifc_models", values | {"model": model, "storeys_above_ground": storeys}
            )
            con.execute(
                "UPDATE ifc_models SET outline = ST_GeomFromText(?) WHERE model = ?",
                [row.get("outline"), model],
            )
    assert "No building for mistyped: no building has the id 99." in repr(twin.build("floors"))
    return twin


def test_a_model_is_linked_by_its_best_means_or_not_at_all(first):
    found = rows(first, "SELECT model, building_id, odd_one_out FROM model_links")
    expected = {(model, *each[2:]) for model, each in MODELS.items()}
    assert set(found) == expected | {("unplaced", None, None)}
    assert not rows(first, "FROM model_links WHERE (problem IS NULL) = (building_id IS NULL)")


def test_a_building_has_one_flag_on_its_floors_which_names_the_odd_one_out(first):
    assert column(first, "SELECT building_id FROM floor_doubts") == ["02"]
    flags = rows(
        first, "SELECT building_id, kind, reason FROM record_flags WHERE kind <> 'net_area'"
    )
    assert [flag[:2] for flag in flags] == [(each, "storeys") for each in ("02", "05", "03", "04")]
    assert flags[0][2].startswith("the model typed has 3 floors, the register 9, the scan 3")
    for (*_, reason), odd in zip(flags, ("register", "register", "model", "scan"), strict=True):
        assert f"the {odd} is" in reason


def test_a_net_area_may_use_a_basement_a_neighbour_or_a_shared_unit(first):
    # 100 m² on three floors, an attic and a basement.
    found = dict(
        rows(first, "SELECT building_id, reason FROM record_flags WHERE kind = 'net_area'")
    )
    assert set(found) == {"03", "08"}
    assert "recorded 3,000 m²" in found["03"] and "at most 500 m²" in found["03"]


def test_each_topic_of_a_building_is_reviewed_on_its_own(first, twin, tmp_path):
    shutil.copy(first.path, twin.path)
    with pytest.raises(CitytwinError, match="several flags"):
        twin.review("3", "confirm")
    flags = dict(rows(twin, "SELECT kind, flag_id FROM record_flags WHERE building_id = '03'"))
    twin.review(flags["net_area"], "confirm")
    twin.review(flags["storeys"], "correct", floors=8)
    twin.review("4", "correct", floors=2)  # which has no record
    query = "SELECT building_id, kind, status FROM record_flags WHERE building_id IN ('03', '04')"
    corrected = {("03", "storeys", "corrected"), ("04", "storeys", "corrected")}
    assert set(rows(twin, query)) == corrected | {("03", "net_area", "dismissed")}
    twin.load("units", write_text(tmp_path / "u.csv", UNITS.replace("3000", "4000")), replace=True)
    twin.build("floors")
    assert set(rows(twin, query)) == corrected | {("03", "net_area", "reopened")}


def test_a_first_record_reopens_a_confirmation_that_had_none(first, twin, tmp_path):
    shutil.copy(first.path, twin.path)
    twin.review("4", "confirm")
    twin.load("records", write_text(tmp_path / "r.csv", "id,floors\n4,40\n"))
    twin.build("floors")
    assert rows(twin, "SELECT status FROM record_flags WHERE building_id = '04'") == [("reopened",)]


def test_cityjson_has_the_reviewers_floors(first, twin, tmp_path):
    shutil.copy(first.path, twin.path)
    twin.review("4", "correct", floors=7)
    twin.build("floors")
    twin.export("buildings", tmp_path / "a.city.json")
    building = json.loads((tmp_path / "a.city.json").read_text())["CityObjects"]["04"]
    assert building["attributes"]["storeysAboveGround"] == 7
