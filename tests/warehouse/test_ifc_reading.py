"""Reading IFC models, as tools export them. No warehouse is needed."""

import zipfile

import ifcopenshell.geom
import numpy as np
import pytest

from citytwin import CitytwinError
from tests.ifc_files import Drawing, item_of, three_rooms
from warehouse.readers.ifc.model import read_ifc


@pytest.fixture
def read(tmp_path):
    """The tables of a drawing, and the notes as one text. `spoil` edits the file's text."""

    def of(drawing, spoil=str, encoding="ascii"):
        path, notes = drawing.save(tmp_path / "a.ifc"), []
        path.write_text(spoil(path.read_text()), encoding, newline="\r\n")
        return read_ifc(path, notes) | {"notes": " ".join(notes)}

    return of


def values(rows, *names):
    return [tuple(row.get(name) for name in names) for row in rows]


@pytest.mark.parametrize(
    ("schema", "unit", "stated"),
    [("IFC2X3", "mm", 12), ("IFC4", "inch", 18600.04), ("IFC4X3", "foot", 129.167)],
)
def test_a_4_by_3_room_measures_the_same_in_any_unit(read, schema, unit, stated):
    drawing = Drawing(schema, unit)
    drawing.state_area(drawing.room("A", (0, 0, 4, 3), z=3), stated)
    drawing.state_area(drawing.room("B", None, z=3), stated)
    model = read(drawing)
    drawn, bare = values(model["spaces"], "area", "stored_area", "perimeter", "height", "elevation")
    assert drawn == pytest.approx((12, 12, 14, 2.7, 3), abs=0.001)
    assert bare == pytest.approx((12, 12, None, None, None), abs=0.001)
    assert model["storeys"][0]["elevation"] == pytest.approx(3)


def test_millimetres_that_are_called_metres_are_told(read):
    model = read(three_rooms("IFC4", "mm"), lambda text: text.replace(".MILLI.", "$"))
    assert "Check the unit" in model["notes"]


@pytest.mark.parametrize("edition", ["IFC4X3", "IFC4X3_RC2", "IFC4X1", "IFC4_ADD2", "IFC2X3_TC1"])
def test_every_edition_of_a_schema_is_read(read, edition):
    drawing = three_rooms({"IFC4_": "IFC4", "IFC2X": "IFC2X3"}.get(edition[:5], "IFC4X3"))
    written = f"'{drawing.file.schema_identifier}'"
    model = read(drawing, lambda text: text.replace(written, f"'{edition}'"))
    assert (values(model["spaces"], "area"), model["notes"]) == ([(pytest.approx(12),)] * 3, "")


def test_a_round_room_in_feet_is_tessellated_in_metres(read):
    drawing = Drawing("IFC4X3", "foot")
    solid = item_of(drawing.room("A", (0, 0, 1, 1)))
    solid.SweptArea = drawing.new("IfcCircleProfileDef", "AREA", Radius=2 / 0.3048)
    assert values(read(drawing)["spaces"], "area", "height") == [pytest.approx((12.57, 2.7), 0.02)]


def test_a_room_that_its_placement_tips_over_has_a_plan(read):
    drawing = Drawing()
    axes = drawing.room("A", (0, 0, 4, 3), height=5).ObjectPlacement.RelativePlacement
    axes.Axis, axes.RefDirection = drawing.towards(0, -1, 0), drawing.towards(1, 0, 0)
    assert values(read(drawing)["spaces"], "area", "height") == [pytest.approx((20, 3))]


@pytest.mark.parametrize("seed", range(6))
def test_a_mapped_room_lies_where_the_tessellator_puts_it(read, seed):
    x, y, turn, *scales = np.random.default_rng(seed).uniform(0.5, 6, 6).tolist()
    drawing = Drawing()
    room, new, towards = drawing.room("A", (1, 2, 4, 3)), drawing.new, drawing.towards
    cos, sin, hand = np.cos(turn), np.sin(turn), (-1) ** seed
    origin = new("IfcAxis2Placement3D", drawing.point(y, 1, 2), None, towards(0, 1, 0))
    target = new(
        "IfcCartesianTransformationOperator3DnonUniform",
        *(towards(cos, sin, 0), towards(-sin * hand, cos * hand, 0), drawing.point(x, y, 1)),
        *(scales[0], towards(0, 0, 1), *scales[1:]),
    )
    source = new("IfcRepresentationMap", origin, room.Representation.Representations[0])
    drawing.shape(room, new("IfcMappedItem", source, target))
    settings = ifcopenshell.geom.settings()
    settings.set("use-world-coords", True)
    made = ifcopenshell.geom.create_shape(settings, room)
    corners = np.reshape(made.geometry.verts, (-1, 3))
    [found] = read(drawing)["spaces"]
    bounds = (*corners.min(axis=0)[:2], *corners.max(axis=0)[:2])
    assert found["footprint"].bounds == pytest.approx(bounds, abs=0.001)
    assert found["elevation"] == pytest.approx(corners[:, 2].min())


def test_a_hole_is_no_part_of_a_room_however_it_is_drawn(read):
    drawing = Drawing()
    new, boxes = drawing.new, ((0, 0, 4, 3), (1, 1, 2, 2))
    swept, mesh, flat = (drawing.room(n, boxes[0], z=3 * z) for z, n in enumerate("ABC"))
    outer, inner = map(drawing.outline, boxes)
    item_of(swept).SweptArea = new("IfcArbitraryProfileDefWithVoids", "AREA", None, outer, [inner])
    corners = [(*point[0], 3.0) for line in (outer, inner) for point in line.Points[:4]]
    face = new("IfcIndexedPolygonalFaceWithVoids", (1, 2, 3, 4), [(8, 7, 6, 5)])
    points = new("IfcCartesianPointList3D", corners)
    drawing.shape(mesh, new("IfcPolygonalFaceSet", Coordinates=points, Faces=[face]))
    drawing.shape(flat, new("IfcGeometricCurveSet", [outer, inner]))
    flat.Representation.Representations[0].RepresentationIdentifier = "FootPrint"
    found = values(read(drawing)["spaces"], "area", "perimeter", "height")
    assert found == [pytest.approx((11, 18, height)) for height in (2.7, None, None)]


def test_a_faulty_shape_costs_one_room_its_geometry(read):
    drawing = three_rooms()
    item_of(drawing.file.by_type("IfcSpace")[0]).SweptArea.OuterCurve = drawing.new("IfcPolyline")
    assert ["footprint" in room for room in read(drawing)["spaces"]] == [False, True, True]


def test_a_repeated_global_id_is_a_reject(read):
    drawing = Drawing()
    drawing.room("B", (5, 0, 9, 3)).GlobalId = drawing.room("A", (0, 0, 4, 3)).GlobalId
    assert values(read(drawing)["rejects"], "cause") == [("duplicate",)]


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
def test_a_spoilt_file_gets_a_message(read, spoil, message):
    with pytest.raises(CitytwinError, match=rf"a\.ifc {message}"):
        read(three_rooms(), spoil)


@pytest.mark.parametrize("fault", [("IFCWALL(", "IFCWAL("), ("POLYLINE((#", "POLYLINE((#99")])
def test_a_missing_entity_is_told(read, fault):
    assert "It is damaged" in read(three_rooms(), lambda text: text.replace(*fault, 1))["notes"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_accents_survive_a_text_editor(read, encoding):
    model = read(three_rooms(), lambda text: text.replace("'B'", "'Büro'"), encoding)
    assert values(model["spaces"], "name") == [("A",), ("Büro",), ("C",)]
    assert ("Windows-1252" in model["notes"]) == (encoding == "cp1252")


def test_a_zip_is_read_if_it_is_whole_and_holds_one_model_of_a_likely_size(tmp_path, monkeypatch):
    monkeypatch.setattr("warehouse.readers.archives.ALWAYS_SAFE_BYTES", 2**20)
    text, path = three_rooms().save(tmp_path / "a.ifc").read_text(), tmp_path / "A.IFCZIP"

    def packed(members):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return path

    litter = {"brick.png": "", "__MACOSX/._MODEL.IFC": ""}
    assert len(read_ifc(packed(litter | {"x/MODEL.IFC": text}), [])["spaces"]) == 3
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(CitytwinError, match="is cut short"):
        read_ifc(path, [])
    with pytest.raises(CitytwinError, match=r"holds 2 \.ifc files"):
        read_ifc(packed({"a.ifc": text, "b.ifc": text}), [])
    with pytest.raises(CitytwinError, match="expands to 4 MiB"):
        read_ifc(packed({"a.ifc": " " * 5_000_000 + text}), [])


def add_building(drawing, x, levels):
    """A room and a door on each level."""
    drawing.storeys = {}
    for z in levels:
        drawing.room("A", (x, 0, x + 4, 3), z)
        door = drawing.solid("IfcDoor", (x + 1, -0.2, x + 2, 0), z, 2.1)
        link = {"RelatedElements": [door], "RelatingStructure": drawing.storeys[z]}
        drawing.rooted("IfcRelContainedInSpatialStructure", **link)
    whole, storeys = drawing.rooted("IfcBuilding"), list(drawing.storeys.values())
    drawing.rooted("IfcRelAggregates", RelatingObject=whole, RelatedObjects=storeys)


def test_basements_and_roof_spaces_are_no_storeys_above_ground(read):
    drawing = Drawing()
    add_building(drawing, 0, (-3, 0, 3))
    drawing.room("loft", (0, 0, 4, 3), 6)
    drawing.file.by_type("IfcRelAggregates")[3].RelatedObjects += (drawing.storeys[6],)
    model = read(drawing)
    roles = [storey["role"] for storey in model["storeys"]]
    assert roles == ["basement", "above_ground", "above_ground", "unoccupied"]
    assert model["ifc_models"][0]["storeys_above_ground"] == 2


def test_one_flat_and_rooms_without_storeys_give_no_count(read):
    drawing = three_rooms()
    assert read(drawing)["ifc_models"][0]["storeys_above_ground"] is None
    model = read(drawing, lambda text: text.replace("IFCBUILDINGSTOREY", "IFCBUILDING"))
    assert values(model["spaces"], "storey") == [(None,)] * 3
    assert model["ifc_models"][0]["storeys_above_ground"] is None


@pytest.mark.parametrize(("levels", "count"), [((0.5, 3.5), 2), ((0, 3, 6), None)])
def test_two_buildings_in_a_file_give_a_count_only_if_they_agree(read, levels, count):
    drawing = Drawing()
    add_building(drawing, 0, (0, 3))
    add_building(drawing, 20, levels)
    model = read(drawing)
    assert {storey["role"] for storey in model["storeys"]} == {"above_ground"}
    assert model["ifc_models"][0]["storeys_above_ground"] == count


@pytest.mark.parametrize(("schema", "crs"), [("IFC2X3", "EPSG:28992"), ("IFC4", "RD, EPSG 28992")])
@pytest.mark.parametrize(("east", "north"), [(85000, 447000), (0, 0)])
def test_a_map_conversion_places_the_outline(read, schema, crs, east, north):
    drawing = Drawing(schema, "mm")
    drawing.room("A", (0, 0, 4, 3))
    given = {"Eastings": east, "Northings": north, "XAxisAbscissa": 0, "XAxisOrdinate": 1}
    given = {name: float(value) for name, value in given.items()}
    new = drawing.new
    if schema == "IFC4":
        new("IfcMapConversion", drawing.context, new("IfcProjectedCRS", crs), **given)
    else:
        for name, kind, each in (
            ("ePSet_MapConversion", "IfcReal", given),
            ("ePSet_ProjectedCRS", "IfcLabel", {"Name": crs}),
        ):
            held = [new("IfcPropertySingleValue", n, None, new(kind, v)) for n, v in each.items()]
            pset = drawing.rooted("IfcPropertySet", Name=name, HasProperties=held)
            drawing.define(drawing.project, pset)
    [(found, outline)] = values(read(drawing)["ifc_models"], "crs", "outline")
    if east:
        assert found == "EPSG:28992"
        assert outline.bounds == pytest.approx((84997, 447000, 85000, 447004), abs=0.001)
    else:
        assert (found, outline) == (None, None)


@pytest.mark.parametrize(
    ("latitude", "longitude", "trusted"),
    [
        ((52, 0, 41), (4, 21, 30), True),
        ((42, 21, 31), (-71, -3, -24), False),
        ((0, 0, 0), (0, 0, 0), False),
    ],
)
def test_a_default_site_is_not_trusted(read, latitude, longitude, trusted):
    drawing = three_rooms()
    drawing.rooted("IfcSite", RefLatitude=latitude, RefLongitude=longitude)
    assert read(drawing)["ifc_models"][0]["site_is_trusted"] is trusted
