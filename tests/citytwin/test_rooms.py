"""Suggestions, flags, scores and the IFC export, on three floors of the demo's office."""

import shutil

import ifcopenshell
import ifcopenshell.util.element
import ifcopenshell.validate
import numpy as np
import pytest

import citytwin
from citytwin import CitytwinError
from citytwin.demo.office import plan_office, raise_tower
from citytwin.demo.office_ifc import write_ifc
from citytwin.demo.town import make_town


def write_floors(path, change=lambda room: None):
    rooms = [room for room in plan_office(np.random.default_rng(0)) if room.floor < 3]
    for room in rooms:
        room.long_name, room.doors = room.function, room.doors or int(room.side != 0)
        change(room)
    write_ifc(rooms, raise_tower(make_town(6)), path)
    return path


def faults(room):
    if room.number == "1.03":  # a toilet
        room.long_name = "Corridor 7"
    if room.number == "1.04":  # the other one
        room.doors = 0
    if room.number == "2.02":  # the lift
        room.doors, room.long_name = 0, "Lift shaft"
    room.stored_area *= {"2.03": 2, "2.04": 1.12}.get(room.number, 1)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rooms")
    twin = citytwin.open(folder / "rooms.duckdb")
    twin.load("ifc", write_floors(folder / "wing.ifc", faults))
    twin.build("spaces")
    return twin


@pytest.fixture
def wing(built, tmp_path):
    return citytwin.open(shutil.copy(built.path, tmp_path))


def results(path):
    spaces = (file := ifcopenshell.open(path)).by_type("IfcSpace")
    found = {s.Name: ifcopenshell.util.element.get_pset(s, "Citytwin") for s in spaces}
    return file, found


def test_each_fault_is_flagged_but_not_a_shaft_or_a_gross_area(built):
    found = built.sql("SELECT name, kind FROM space_flags JOIN spaces USING (space_id) ORDER BY 1")
    assert found.values.tolist() == [
        ["1.03", "mislabel"],
        ["1.04", "unreachable"],
        ["2.03", "area"],
    ]


def test_a_model_without_names_or_doors_borrows_suggestions_and_has_no_flags(wing, tmp_path):
    def strip(room):
        room.long_name, room.doors = "Room", 0

    wing.load("ifc", write_floors(tmp_path / "shell.ifc", strip))
    wing.build("spaces")
    found = wing.sql("""
        FROM spaces JOIN space_suggestions USING (space_id) LEFT JOIN space_flags USING (space_id)
        WHERE model = 'shell'
    """)
    assert set(found["learned_from"]) == {"other models"}
    assert found["suggested_function"].notna().all()
    assert found["kind"].isna().all()
    with pytest.raises(CitytwinError, match="FROM spaces WHERE model = 'shell'"):
        wing.export("spaces", tmp_path / "out.ifc")
    assert wing.export("spaces", tmp_path / "shell.ifczip").row_count == len(found)


def test_a_warehouse_without_any_name_builds_and_says_what_to_load(twin, tmp_path):
    twin.load("ifc", write_floors(tmp_path / "a.ifc", lambda room: setattr(room, "long_name", "")))
    with pytest.raises(CitytwinError, match="are not built"):
        twin.export("spaces", tmp_path / "out.ifc")
    assert "load functions" in repr(twin.build("spaces"))
    with pytest.raises(CitytwinError, match="No room has a name"):
        twin.evaluate("spaces")


def test_scores_are_those_of_the_stored_results(wing):
    assert "leave-one-out" in repr(wing.evaluate("spaces"))
    [stored] = wing.sql("FROM space_scores").itertuples()
    rooms = wing.sql("""
        FROM space_functions
        JOIN space_suggestions USING (space_id) JOIN space_clusters USING (space_id)
    """)
    commonest = rooms.groupby("cluster_id")["function"].agg(lambda f: f.value_counts().max())
    assert stored.purity == pytest.approx(commonest.sum() / len(rooms))
    assert stored.accuracy == (rooms["function"] == rooms["suggested_function"]).mean()
    assert stored.majority == (rooms["function"] == "office").mean() < stored.accuracy


def test_an_export_is_valid_keeps_every_id_and_is_not_doubled(built, twin, tmp_path):
    built.export("spaces", first := tmp_path / "first.ifc")
    twin.load("ifc", first)
    twin.build("spaces")
    twin.export("spaces", second := tmp_path / "second.ifc")
    file, found = results(second)
    assert len(list(file)) == len(list(ifcopenshell.open(first)))
    source = ifcopenshell.open(built.path.with_name("wing.ifc"))
    assert all(file.by_guid(old.GlobalId).Name == old.Name for old in source.by_type("IfcRoot"))
    assert (found["1.03"]["SuggestedFunction"], found["1.03"]["Flags"]) == ("toilet", "mislabel")
    assert found["1.00"]["IsFlagged"] is False
    ifcopenshell.validate.validate(file, log := ifcopenshell.validate.json_logger())
    assert log.statements == []


def test_a_query_chooses_the_rooms_that_get_results(built, tmp_path):
    built.export("FROM space_flags", tmp_path / "out.ifc")
    assert {name for name, found in results(tmp_path / "out.ifc")[1].items() if found} == {
        "1.03",
        "1.04",
        "2.03",
    }


def test_a_changed_or_moved_source_is_not_exported(twin, built, tmp_path):
    twin.load("ifc", source := shutil.copy(built.path.with_name("wing.ifc"), tmp_path / "a.ifc"))
    twin.build("spaces")
    source.write_text(source.read_text().replace("Floor 01", "First"))
    with pytest.raises(CitytwinError, match="has changed since"):
        twin.export("spaces", tmp_path / "out.ifc")
    source.unlink()
    with pytest.raises(CitytwinError, match="Put it back"):
        twin.export("spaces", tmp_path / "out.ifc")
    assert not (tmp_path / "out.ifc").exists()
