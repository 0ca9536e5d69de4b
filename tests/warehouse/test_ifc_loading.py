"""Loading IFC models."""

import shutil

import pytest

from citytwin import CitytwinError
from tests.files import rows
from tests.ifc_files import three_rooms
from warehouse.loading import ifc


def test_a_copy_is_another_model_and_a_new_version_keeps_its_building(twin, tmp_path):
    drawing = three_rooms()
    shutil.copy(drawing.save(tmp_path / "north.ifc"), tmp_path / "SOUTH.IFC")
    twin.load("ifc", tmp_path, building="007")
    drawing.room("D", None)
    assert "1 room without geometry" in str(twin.load("ifc", drawing.save(tmp_path / "north.ifc")))
    assert rows(
        twin,
        """SELECT count(DISTINCT space_id), count(DISTINCT global_id), count(*),
            (SELECT count(*) FROM doors), (SELECT list(building_id) FROM ifc_models) FROM spaces""",
    ) == [(7, 4, 7, 4, ["007", "007"])]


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
