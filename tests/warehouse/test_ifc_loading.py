"""Loading IFC models."""

import shutil

import pytest

from citytwin import CitytwinError
from tests.files import column, rows
from tests.ifc_files import three_rooms
from warehouse.loading import ifc


def test_copies_under_two_names_are_two_models(twin, tmp_path):
    first = three_rooms().save(tmp_path / "north.ifc")
    shutil.copy(first, tmp_path / "SOUTH.IFC")
    twin.load("ifc", tmp_path)
    counts = "SELECT count(DISTINCT space_id), count(DISTINCT global_id) FROM spaces"
    assert rows(twin, counts) == [(6, 3)]


def test_a_new_version_replaces_its_model_and_keeps_the_building(twin, tmp_path):
    twin.load("ifc", three_rooms().save(tmp_path / "a.ifc"), building="007")
    drawing = three_rooms()
    drawing.room("D", None)
    assert "1 room without geometry" in str(twin.load("ifc", drawing.save(tmp_path / "a.ifc")))
    assert column(twin, "SELECT building_id FROM ifc_models") == ["007"]
    assert column(twin, "SELECT count(*) FROM doors") == [2]


def test_another_file_of_the_same_name_is_refused(twin, tmp_path):
    first, second = (three_rooms().save(tmp_path / folder / "a.ifc") for folder in "xy")
    with pytest.raises(CitytwinError, match="would both be the model 'a'"):
        twin.load("ifc", first, second)
    twin.load("ifc", first)
    with pytest.raises(CitytwinError, match="Rename it to keep both"):
        twin.load("ifc", second)
    assert twin.load("ifc", second, replace=True).loaded == 3


def test_workers_give_models_in_order_and_pass_on_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr(ifc, "WORTH_WORKERS", 0)
    paths = [three_rooms().save(tmp_path / f"{name}.ifc") for name in "abc"]
    first_rooms = [tables["spaces"][0] for tables, _ in ifc.read_all(paths)]
    assert [room["space_id"][0] for room in first_rooms] == ["a", "b", "c"]
    paths[1].write_text("ISO-10303-21;")
    with pytest.raises(CitytwinError, match=r"b\.ifc is cut short"):
        list(ifc.read_all(paths))
