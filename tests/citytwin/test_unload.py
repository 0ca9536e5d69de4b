"""Files that were loaded by mistake, or that have a newer edition."""

import pytest

from citytwin import CitytwinError
from tests.files import box, column, rows, scene, write_footprints, write_scan, write_text


@pytest.fixture
def house(twin, tmp_path):
    twin.load("buildings", write_footprints(tmp_path / "a.parquet", 1, height=[8.0]))
    return twin


def test_an_unloaded_register_leaves_its_reviews_and_the_next_is_built(house, tmp_path):
    wrong = write_text(tmp_path / "wrong.csv", "id,floors\nb0,30\nb9,1\n")
    house.load("records", wrong)
    house.build("floors")
    house.review("b0", "visit")
    wrong.unlink()
    assert house.unload("records", "wrong.csv") == [f"Unloaded {wrong}."]
    assert column(house, "SELECT given_floors FROM buildings") == [None]
    assert (house.status().stale, house.status().reviews, house.status().rejected) == (True, 1, {})
    with pytest.raises(CitytwinError, match="not built yet"):
        house.explain("b0")
    house.load("records", write_text(tmp_path / "right.csv", "id,floors\nb0,3\n"))
    house.build("floors")
    assert column(house, "SELECT recorded_floors FROM floor_predictions") == [3]


def test_the_flags_of_an_unloaded_register_are_not_called_resolved(house, tmp_path):
    house.load("records", write_text(tmp_path / "wrong.csv", "id,floors\nb0,30\n"))
    house.build("floors")
    assert column(house, "SELECT status FROM record_flags") == ["new"]
    house.unload("records", tmp_path / "w*.csv")
    assert "is older" in repr(house.export("record_flags", tmp_path / "flags.csv"))
    house.build("floors")
    assert rows(house, "FROM record_flags") == [] and not house.status().stale


def test_an_unloaded_scan_takes_its_heights_along(house, tmp_path):
    scan = write_scan(tmp_path / "a.las", *scene({box(): 22}, reach=(-10, 20)))
    house.load("points", scan)
    house.build("floors")
    assert column(house, "SELECT height_p70 FROM building_features") == [20]
    house.unload("points", scan)
    assert rows(house, "FROM points") == rows(house, "FROM scan_heights") == []
    house.build("floors")
    assert column(house, "SELECT height_p70 FROM building_features") == [8]


def test_nothing_is_unloaded_unless_every_name_is_one_loaded_file(house, tmp_path):
    (tmp_path / "north").mkdir()
    house.load("buildings", write_footprints(tmp_path / "north/a.parquet", [box(50)], id=["n"]))
    with pytest.raises(CitytwinError, match="stands for several files"):
        house.unload("buildings", "a.parquet")
    with pytest.raises(CitytwinError, match=r"b\.parquet is not loaded as buildings"):
        house.unload("buildings", tmp_path / "a.parquet", "b.parquet")
    with pytest.raises(CitytwinError, match="Name the buildings to unload"):
        house.unload("buildings", "")
    assert house.status().loaded["buildings"] == (2, 2)
    house.unload("buildings", tmp_path / "north")
    assert column(house, "SELECT building_id FROM buildings") == ["b0"]


def test_a_moved_register_replaces_itself_and_another_edition_is_pointed_out(house, tmp_path):
    (tmp_path / "old").mkdir()
    house.load("records", write_text(tmp_path / "old/r.csv", "id,floors\nb0,30\n"))
    folder = (tmp_path / "old").rename(tmp_path / "new")
    house.load("records", write_text(folder / "r.csv", "id,floors\nb0,3\n"))
    assert rows(house, "SELECT given_floors, other_floors FROM buildings") == [(3, None)]
    report = house.load("records", write_text(folder / "next.csv", "id,floors\nb0,4\n"))
    assert "For 1 building" in repr(report) and "--replace" in repr(report)
