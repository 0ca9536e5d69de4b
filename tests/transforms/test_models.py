"""3D models, from files to features."""

import pytest

from citytwin import Twin
from tests.files import box, column, rows, write_footprints, write_text
from tests.warehouse.test_city_models import KINDS, Model, block

# id: its parts and its own geometry, each as (LoD, faces); and its attributes
BUILDINGS = {
    "garage and tower": ([("1", block(high=5)), ("2", block(10, high=32))], [], {}),
    "part repeated": ([("2", block())], [("2", block())], {}),
    "body and wing": ([("2", block(10))], [("2", block())], {}),
    "on a podium": ([("2", block(width=20)), ("2", block(low=8, high=32))], [], {}),
    "attribute": ([("1", block())], [], {"Height": 55}),
    "newer": ([("2", block())], [], {"oorspronkelijkbouwjaar": 2021, "b3_pw_datum": 2020}),
    "modelled again": ([("1", block())], [], {}),
    "measured since": ([("1", block())], [], {}),
}
LATER = dict.fromkeys(("modelled again", "measured since"), ([("2", block(high=17))], [], {}))


def write_model(path, buildings):
    model = Model()
    for key, (parts, own, attributes) in buildings.items():
        names = [f"{key}-{i}" for i in range(len(parts))]
        shapes = [model.shape(faces, lod, KINDS) for lod, faces in (*parts, *own)]
        model.add(key, *shapes[len(parts) :], children=names, attributes=attributes)
        for name, shape in zip(names, shapes, strict=False):
            model.add(name, shape, kind="BuildingPart", parents=[key])
    return write_text(path, model.text())


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    twin = Twin(folder / "models.duckdb")
    twin.load("records", write_text(folder / "r.csv", "id,floors\nnewer,12\n"))
    twin.load("buildings", write_model(folder / "old.json", BUILDINGS), crs=28992)
    twin.load("buildings", write_model(folder / "new.json", LATER), crs=28992)
    path = write_footprints(folder / "a.gpkg", [box()], id=["measured since"], height=[20.0])
    twin.load("buildings", path)
    twin.build()
    return twin


def measures(twin, building, select="height_max, volume_lod2, height_source"):
    return rows(twin, f"SELECT {select} FROM building_features WHERE building_id = '{building}'")[0]


@pytest.mark.parametrize(
    ("building", "height", "volume"),
    [
        ("garage and tower", 30, 3300),
        ("part repeated", 6, 600),
        ("body and wing", 6, 1200),
        ("on a podium", 30, 3600),
    ],
)
def test_parts_make_one_building(built, building, height, volume):
    assert measures(built, building) == (height, pytest.approx(volume), "model")


def test_an_attribute_named_height_does_not_beat_the_geometry(built):
    assert measures(built, "attribute", "height_p70") == (6,)


def test_all_heights_come_from_the_latest_file_that_has_them(built):
    assert measures(built, "modelled again") == (15, pytest.approx(1500), "model")
    assert measures(built, "measured since", "height_p70, height_max") == (20, None)


def test_a_building_newer_than_its_models_scan_blames_the_measurement(built):
    assert column(built, "SELECT kind FROM record_flags") == ["doubtful_measurement"]
