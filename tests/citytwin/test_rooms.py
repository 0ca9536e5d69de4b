"""Suggestions, flags, scores and the IFC export, on three floors of the demo's office."""

import shutil

import ifcopenshell
import ifcopenshell.api.pset
import ifcopenshell.util.element
import ifcopenshell.validate
import numpy as np
import pytest

import citytwin
from citytwin import CitytwinError
from citytwin.demo.office import plan_office, raise_tower
from citytwin.demo.office_ifc import write_ifc
from citytwin.demo.town import make_town
from tests.files import write_text


def write_floors(path, change, floors=3):
    rooms = [room for room in plan_office(np.random.default_rng(0)) if room.floor < floors]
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


def strip(room):
    room.long_name, room.doors = "Room", 0


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rooms")
    twin = citytwin.open(folder / "rooms.duckdb")
    file = ifcopenshell.open(path := write_floors(folder / "wing.ifc", faults))
    for space in file.by_type("IfcSpace")[:5]:  # as an earlier export would have left them
        earlier = ifcopenshell.api.pset.add_pset(file, space, "Citytwin")
        ifcopenshell.api.pset.edit_pset(file, earlier, properties={"Flags": "out of date"})
    file.write(path)
    twin.load("ifc", path)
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
    wing.load("ifc", write_floors(tmp_path / "shell.ifc", strip, floors=1))
    [corrected] = wing.sql("FROM spaces WHERE model = 'wing' AND name = '1.03'")["global_id"]
    table = f"model,global_id,function\nwing,{corrected},toilet\n"  # which must not teach alone
    wing.load("functions", write_text(tmp_path / "functions.csv", table))
    wing.build("spaces")
    found = wing.sql("""
        FROM spaces JOIN space_suggestions USING (space_id) LEFT JOIN space_flags USING (space_id)
        WHERE model = 'shell'
    """)
    assert set(found["learned_from"]) == {"other models"}
    assert found["suggested_function"].notna().all() and found["suggested_function"].nunique() > 1
    assert found["kind"].isna().all()
    with pytest.raises(CitytwinError, match="FROM spaces WHERE model = 'shell'"):
        wing.export("spaces", tmp_path / "out.ifc")
    wing.export("spaces", out := tmp_path / "shell.ifczip")
    assert [its["IsFlagged"] for its in results(out)[1].values()] == [False] * len(found)


def test_what_stops_an_export_or_an_evaluation_is_named_with_its_remedy(twin, tmp_path):
    twin.load("ifc", source := write_floors(tmp_path / "a.ifc", strip, floors=1))
    out = tmp_path / "out.ifc"
    with pytest.raises(CitytwinError, match="are not built"):
        twin.export("spaces", out)
    assert "load functions" in repr(twin.build("spaces"))
    with pytest.raises(CitytwinError, match="No room has a name"):
        twin.evaluate("spaces")
    source.write_text(source.read_text().replace("Floor 00", "Ground"))
    with pytest.raises(CitytwinError, match="has changed since"):
        twin.export("spaces", out)
    source.unlink()
    with pytest.raises(CitytwinError, match="Put it back"):
        twin.export("spaces", out)
    assert not out.exists()


def test_affinity_propagation_in_sql_parts_the_corridors_from_the_rest(built):
    found = built.sql("""
        SELECT unnest(list(side ORDER BY name)) AS side,
            unnest(affinity_propagation(list([perimeter] ORDER BY name), -5000)) AS cluster
        FROM (SELECT name, perimeter, name NOT LIKE '%.00' AS side FROM spaces)
    """)
    assert found["cluster"].tolist() == [1 if side else 2 for side in found["side"]]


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


def test_an_export_is_valid_keeps_every_id_and_replaces_an_earlier_one(built, tmp_path):
    built.export("FROM space_flags", out := tmp_path / "out.ifc")
    file, found = results(out)
    assert {name for name, its in found.items() if its} == {"1.03", "1.04", "2.03"}
    assert (found["1.03"]["SuggestedFunction"], found["1.03"]["Flags"]) == ("toilet", "mislabel")
    assert "out of date" not in out.read_text()
    source = ifcopenshell.open(built.path.with_name("wing.ifc"))
    kept = source.by_type("IfcObjectDefinition")
    assert all(file.by_guid(old.GlobalId).Name == old.Name for old in kept)
    ifcopenshell.validate.validate(file, log := ifcopenshell.validate.json_logger())
    assert log.statements == []
