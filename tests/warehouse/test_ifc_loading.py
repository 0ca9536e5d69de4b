"""Loading IFC models."""

import shutil
import zipfile

import pytest

from citytwin import CitytwinError
from tests.files import column, rows
from tests.ifc_files import Drawing, three_rooms


@pytest.mark.parametrize(
    ("schema", "unit", "stated"),
    [("IFC2X3", "mm", 12), ("IFC4", "inch", 18600.04), ("IFC4X3", "foot", 129.167)],
)
def test_a_4_by_3_room_measures_the_same_in_any_unit(twin, tmp_path, schema, unit, stated):
    drawing = Drawing(schema, unit)
    drawing.state_area(drawing.room("A", (0, 0, 4, 3), z=3), stated)
    drawing.state_area(drawing.room("B", None, z=3), stated)
    report = twin.load("ifc", drawing.save(tmp_path / "a.ifc"))
    drawn, bare = rows(
        twin, "SELECT area, stored_area, perimeter, height, elevation FROM spaces ORDER BY name"
    )
    assert drawn == pytest.approx((12, 12, 14, 2.7, 3), abs=0.001)
    assert bare == pytest.approx((12, 12, None, None, None), abs=0.001)
    assert "1 room without geometry" in str(report)
    assert column(twin, "SELECT elevation FROM storeys") == pytest.approx([3])


def test_a_round_room_in_feet_is_tessellated_in_metres(twin, tmp_path):
    drawing = Drawing("IFC4X3", "foot")
    solid = drawing.room("A", (0, 0, 1, 1)).Representation.Representations[0].Items[0]
    solid.SweptArea = drawing.new("IfcCircleProfileDef", "AREA", Radius=2 / 0.3048)
    twin.load("ifc", drawing.save(tmp_path / "a.ifc"))
    assert rows(twin, "SELECT area, height FROM spaces")[0] == pytest.approx((12.57, 2.7), 0.02)


def test_copies_under_two_names_are_two_models(twin, tmp_path):
    first = three_rooms().save(tmp_path / "north.ifc")
    twin.load("ifc", first, shutil.copy(first, tmp_path / "south.ifc"))
    counts = "SELECT count(DISTINCT space_id), count(DISTINCT global_id) FROM spaces"
    assert rows(twin, counts) == [(6, 3)]


def test_a_new_version_replaces_its_model_and_keeps_the_building(twin, tmp_path):
    twin.load("ifc", three_rooms().save(tmp_path / "a.ifc"), building="007")
    twin.load("ifc", three_rooms().save(tmp_path / "a.ifc"))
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


def test_a_repeated_global_id_is_a_reject(twin, tmp_path):
    drawing = Drawing()
    drawing.room("B", (5, 0, 9, 3)).GlobalId = drawing.room("A", (0, 0, 4, 3)).GlobalId
    twin.load("ifc", drawing.save(tmp_path / "a.ifc"))
    assert column(twin, "SELECT cause FROM rejects") == ["duplicate"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "is cut short"),
        (lambda text: "name,area\nA,12\n", "is no IFC file"),
        (lambda text: text.replace("'IFC4'", "'AP214'"), "has the schema AP214"),
        (lambda text: text.replace("IFCSPACE(", "IFCSITE("), "has no rooms"),
        (lambda text: text.replace("=IFCSPACE(", "=IFC IFCSPACE(", 1), "is damaged"),
    ],
)
def test_a_spoilt_file_gets_a_message(twin, tmp_path, spoil, message):
    path = three_rooms().save(tmp_path / "a.ifc")
    path.write_text(spoil(path.read_text()))
    with pytest.raises(CitytwinError, match=rf"a\.ifc {message}"):
        twin.load("ifc", path)


def test_a_missing_entity_is_told(twin, tmp_path):
    path = three_rooms().save(tmp_path / "a.ifc")
    path.write_text(path.read_text().replace("IFCWALL(", "IFCWAL(", 1))
    assert "It is damaged" in str(twin.load("ifc", path))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_accents_survive_a_text_editor(twin, tmp_path, encoding):
    path = three_rooms().save(tmp_path / "a.ifc")
    path.write_text(path.read_text().replace("'B'", "'Büro'"), encoding, newline="\r\n")
    twin.load("ifc", path)
    assert column(twin, "SELECT name FROM spaces ORDER BY name") == ["A", "Büro", "C"]


def test_a_zip_loads_unless_it_expands_beyond_reason(twin, tmp_path):
    text = three_rooms().save(tmp_path / "a.ifc").read_text()
    for name, padding in (("good", 0), ("padded", 5_000_000)):
        with zipfile.ZipFile(tmp_path / f"{name}.ifczip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("MODEL.IFC", " " * padding + text)
    assert twin.load("ifc", tmp_path / "good.ifczip").loaded == 3
    with pytest.raises(CitytwinError, match="expands to 5 MB"):
        twin.load("ifc", tmp_path / "padded.ifczip")


def test_basements_and_roof_spaces_are_no_storeys_above_ground(twin, tmp_path):
    drawing = Drawing()
    for z in (-3, 0, 3, 6):
        drawing.room("A", (0, 0, 4, 3), z)
    for z in (-3, 0, 3):
        drawing.solid("IfcDoor", (1, -0.2, 2, 0), z, 2.1)
    twin.load("ifc", drawing.save(tmp_path / "a.ifc"), three_rooms().save(tmp_path / "flat.ifc"))
    roles = column(twin, "SELECT role FROM storeys WHERE model = 'a' ORDER BY elevation")
    assert roles == ["basement", "above_ground", "above_ground", "unoccupied"]
    assert column(twin, "SELECT storeys_above_ground FROM ifc_models ORDER BY model") == [2, None]


@pytest.mark.parametrize("schema", ["IFC2X3", "IFC4"])
@pytest.mark.parametrize(
    ("east", "north", "place"),
    [(85000, 447000, ("EPSG:28992", 84998.5, 447002)), (0, 0, (None, None, None))],
)
def test_a_map_conversion_places_the_outline(twin, tmp_path, schema, east, north, place):
    drawing = Drawing(schema, "mm")
    drawing.room("A", (0, 0, 4, 3))
    values = {"Eastings": east, "Northings": north, "XAxisAbscissa": 0, "XAxisOrdinate": 1}
    values = {name: float(value) for name, value in values.items()}
    new = drawing.new
    if schema == "IFC4":
        new("IfcMapConversion", drawing.context, new("IfcProjectedCRS", "EPSG:28992"), **values)
    else:
        for name, kind, each in (
            ("ePSet_MapConversion", "IfcReal", values),
            ("ePSet_ProjectedCRS", "IfcLabel", {"Name": "EPSG:28992"}),
        ):
            held = [new("IfcPropertySingleValue", n, None, new(kind, v)) for n, v in each.items()]
            pset = drawing.rooted("IfcPropertySet", Name=name, HasProperties=held)
            drawing.define(drawing.project, pset)
    twin.load("ifc", drawing.save(tmp_path / "a.ifc"))
    centre = "SELECT crs, ST_X(ST_Centroid(outline)), ST_Y(ST_Centroid(outline)) FROM ifc_models"
    assert rows(twin, centre)[0] == pytest.approx(place)


@pytest.mark.parametrize(
    ("latitude", "longitude", "trusted"),
    [
        ((52, 0, 41), (4, 21, 30), True),
        ((42, 21, 31), (-71, -3, -24), False),
        ((0,) * 3,) * 2 + (False,),
    ],
)
def test_a_default_site_is_not_trusted(twin, tmp_path, latitude, longitude, trusted):
    drawing = three_rooms()
    drawing.rooted("IfcSite", RefLatitude=latitude, RefLongitude=longitude)
    twin.load("ifc", drawing.save(tmp_path / "a.ifc"))
    assert column(twin, "SELECT site_is_trusted FROM ifc_models") == [trusted]
