"""3D models, from files to features."""

import pytest

from tests.files import column, rows, write_footprints, write_text
from tests.warehouse.test_city_models import KINDS, Model, block

MEASURES = "SELECT height_max, volume_lod2, height_source FROM building_features"


def load_model(twin, path, *parts, own=None, **attributes):
    """One building `a`. Each part is (LoD, faces), and so is its own geometry."""
    model = Model()

    def shape(lod, faces):
        return model.shape(faces, lod, KINDS)

    names = [f"a-{i}" for i in range(len(parts))]
    model.add("a", *([shape(*own)] if own else []), children=names, attributes=attributes)
    for name, part in zip(names, parts, strict=True):
        model.add(name, shape(*part), kind="BuildingPart", parents=["a"])
    twin.load("buildings", write_text(path, model.text()), crs=28992)
    twin.build()


@pytest.mark.parametrize(
    ("parts", "own", "height", "volume"),
    [
        ([("1", block(high=5)), ("2", block(10, high=32))], None, 30, 3300),  # garage and tower
        ([("2", block())], ("2", block()), 6, 600),  # the part again, on its building
        ([("2", block(10))], ("2", block()), 6, 1200),  # a main body, and a wing
        ([("2", block(width=20)), ("2", block(low=8, high=32))], None, 30, 3600),  # on a podium
    ],
)
def test_parts_make_one_building(twin, tmp_path, parts, own, height, volume):
    load_model(twin, tmp_path / "a.json", *parts, own=own)
    assert rows(twin, MEASURES) == [(height, pytest.approx(volume), "model")]


def test_an_attribute_named_height_does_not_beat_the_geometry(twin, tmp_path):
    load_model(twin, tmp_path / "a.json", ("1", block()), Height=55)
    assert column(twin, "SELECT height_p70 FROM building_features") == [6]


def test_all_heights_come_from_the_latest_file_that_has_them(twin, tmp_path):
    load_model(twin, tmp_path / "old.json", ("1", block()))
    load_model(twin, tmp_path / "new.json", ("2", block(high=17)))
    assert rows(twin, MEASURES) == [(15, pytest.approx(1500), "model")]
    twin.load("buildings", write_footprints(tmp_path / "a.gpkg", 1, id=["a"], height=[20.0]))
    twin.build()
    assert rows(twin, "SELECT height_p70, height_max FROM building_features") == [(20, None)]


def test_a_building_newer_than_its_models_scan_blames_the_measurement(twin, tmp_path):
    twin.load("records", write_text(tmp_path / "r.csv", "id,floors\na,12\n"))
    load_model(
        twin, tmp_path / "a.json", ("2", block()), oorspronkelijkbouwjaar=2021, b3_pw_datum=2020
    )
    assert column(twin, "SELECT kind FROM record_flags") == ["doubtful_measurement"]
