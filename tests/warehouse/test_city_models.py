"""CityJSON and CityGML, from boxes whose measures can be worked out by hand."""

import json

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from tests.files import X, Y, box, write_text
from warehouse.errors import CitytwinError
from warehouse.readers.citygml import read_citygml
from warehouse.readers.cityjson import read_cityjson
from warehouse.readers.formats import is_bag, is_citygml, is_cityjson

KINDS = ["GroundSurface", "RoofSurface", *["WallSurface"] * 4]
HEIGHTS = ("ground_z", "height_min", "height_p50", "height", "height_max")


def block(x=0, width=10, depth=10, low=2, high=8, origin=(X, Y)):
    """A box's faces, each a list of rings, wound outwards: ground, roof and four walls."""
    west, south = origin[0] + x, origin[1]
    plan = [(west + i * width, south + j * depth) for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))]
    sides = zip(plan, plan[1:] + plan[:1], strict=True)
    walls = [[(*a, low), (*b, low), (*b, high), (*a, high)] for a, b in sides]
    return [[r] for r in ([(*p, low) for p in plan[::-1]], [(*p, high) for p in plan], *walls)]


def solid(faces):
    return shapely.MultiPolygon([(face[0], face[1:]) for face in faces]).wkb


def values(rows, *names):
    return [tuple(row.get(name) for name in names) for row in rows.table.to_pylist()]


def footprint(rows, row=0):
    return shapely.from_wkb(rows.wkb[row])


class Model:
    def __init__(self):
        self.objects, self.vertices = {}, []

    def add(self, key, *geometry, kind="Building", **members):
        self.objects[key] = {"type": kind, "geometry": list(geometry), **members}
        return self

    def shape(self, faces, lod="2.2", kinds=None):
        boundaries = [[[self._index(p) for p in ring] for ring in face] for face in faces]
        if lod == "0":
            return {"type": "MultiSurface", "lod": lod, "boundaries": boundaries}
        semantics = {"surfaces": [{"type": k} for k in kinds or ()], "values": [[*range(6)]]}
        return {"type": "Solid", "lod": lod, "boundaries": [boundaries], "semantics": semantics}

    def _index(self, point):
        self.vertices.append(point)
        return len(self.vertices) - 1

    def text(self, kind="CityJSON", **members):
        own = {"type": kind, "CityObjects": self.objects, "vertices": self.vertices}
        return json.dumps(own | members, indent=1 if kind == "CityJSON" else None)

    def read(self, folder, **members):
        return read_cityjson(write_text(folder / "model.json", self.text(**members)))


def polygon(face, key=None, order=(0, 1, 2)):
    lists = [" ".join(str(p[i]) for p in [*ring, ring[0]] for i in order) for ring in face]
    rings = [f"<g:LinearRing><g:posList>{text}</g:posList></g:LinearRing>" for text in lists]
    holes = "".join(f"<g:interior>{ring}</g:interior>" for ring in rings[1:])
    start = f'<g:Polygon g:id="{key}">' if key else "<g:Polygon>"
    shape = f"{start}<g:exterior>{rings[0]}</g:exterior>{holes}</g:Polygon>"
    return f"<g:surfaceMember>{shape}</g:surfaceMember>"


def gml_solid(lod, members):
    shell = f"<g:exterior><g:CompositeSurface>{''.join(members)}</g:CompositeSurface></g:exterior>"
    return f"<b:lod{lod}Solid><g:Solid>{shell}</g:Solid></b:lod{lod}Solid>"


def lod1(faces, **options):
    return gml_solid(1, [polygon(face, **options) for face in faces])


def bounded(faces):
    return "".join(
        f"<b:boundedBy><b:{kind}><b:lod2MultiSurface><g:MultiSurface>{polygon(face, f'f{i}')}"
        f"</g:MultiSurface></b:lod2MultiSurface></b:{kind}></b:boundedBy>"
        for i, (kind, face) in enumerate(zip(KINDS, faces, strict=True))
    )


def part(inside):
    tag = "b:consistsOfBuildingPart"
    return f"<{tag}><b:BuildingPart>{inside}</b:BuildingPart></{tag}>"


def tags(**fields):
    return "".join(f"<b:{name}>{value}</b:{name}>" for name, value in fields.items())


def write_gml(folder, *buildings, crs="EPSG:28992", others=(), prolog=""):
    objects = [f'<b:Building g:id="b{i}">{text}</b:Building>' for i, text in enumerate(buildings)]
    members = "".join(f"<cityObjectMember>{o}</cityObjectMember>" for o in [*objects, *others])
    envelope = f'<g:boundedBy><g:Envelope srsName="{crs}"/></g:boundedBy>' if crs else ""
    return write_text(
        folder / "model.gml",
        f'{prolog}<CityModel xmlns="http://www.opengis.net/citygml/2.0" '
        'xmlns:b="http://www.opengis.net/citygml/building/2.0" xmlns:g="http://www.opengis.net/gml"'
        f' xmlns:x="http://www.w3.org/1999/xlink">{envelope}{members}</CityModel>',
    )


def test_parts_make_one_building_and_other_objects_are_counted(tmp_path):
    model = Model().add("a", children=["a-0", "gone"]).add("tree", kind="PlantCover")
    coarse, fine = model.shape(block(high=5), "2.0"), model.shape(block(), kinds=KINDS)
    model.add("a-0", coarse, fine, kind="BuildingPart", attributes={"storeysAboveGround": 2})
    taller = {"attributes": {"storeysAboveGround": 3}, "parents": ["a"]}
    model.add("a-1", model.shape(block(10)), kind="BuildingPart", **taller)
    rows = model.add("stray", kind="BuildingPart").add("bare").read(tmp_path)
    assert values(rows, "id", "floors", "height") == [("a", 3, None), ("bare", None, None)]
    assert footprint(rows).equals(box(width=20)) and not footprint(rows).has_z
    assert list(rows.solids) == [solid(block() + block(10)), None]
    assert list(rows.surfaces) == ["GRWWWW??????", None]
    assert rows.wkb[1] is None and rows.crs is None
    assert "1 PlantCover, 1 BuildingPart without a building" in rows.notes[0]
    assert "gone" in rows.notes[1]


@pytest.mark.parametrize("prefix", ["", "b3_"])
def test_3dbag_altitudes_become_heights(tmp_path, prefix):
    stated = {"h_maaiveld": -1, "h_dak_min": 3, "h_dak_50p": 5, "h_dak_70p": 6, "h_dak_max": 9}
    stated |= {"dak_type": "multiple horizontal", "bouwlagen": 2}
    attributes = {prefix + k: v for k, v in stated.items()} | {"oorspronkelijkbouwjaar": 1930}
    rows = Model().add("a", attributes=attributes).read(tmp_path)
    assert values(rows, *HEIGHTS) == [(-1, 4, 6, 7, 10)]
    assert values(rows, "roof_shape", "year", "floors") == [("stepped", 1930, None)]


def test_lod0_is_the_footprint_and_lod1_the_height(tmp_path):
    model = Model()
    model.add("a", model.shape(block(width=4)[:1], "0"), model.shape(block(), 1))
    rows = model.read(tmp_path, metadata={"referenceSystem": "urn:ogc:def:crs:EPSG::7415"})
    assert footprint(rows).equals(box(width=4)) and rows.crs.to_epsg() == 7415
    assert values(rows, "ground_z", "height") == [(2, 6)] and rows.solids[0] is None


def test_attributes_keep_their_names_and_none_is_doubled(tmp_path):
    address = [{"ThoroughfareName": "Kade", "ThoroughfareNumber": "1", "LocalityName": "Delft"}]
    model = Model().add("a", attributes={"id": 7, "Height": 5, "mixed": 1}, address=address)
    rows = model.add("b", attributes={"mixed": "x", "function": ["p", "q"]}).read(tmp_path)
    assert values(rows, "id", "id_attribute", "height", "Height", "mixed", "address", "use") == [
        ("a", 7, 5, None, "1", "Kade 1, Delft", None),
        ("b", None, None, None, "x", None, "p,q"),
    ]


def test_a_sequence_is_scaled_by_its_header_and_survives_a_broken_line(tmp_path):
    header = {"type": "CityJSON", "transform": {"scale": [0.5] * 3, "translate": [X, Y, 1]}}
    model = Model()
    model.add("a", model.shape(block(width=20, depth=20, high=14, origin=(0, 0))))
    lines = [
        json.dumps(header | {"CityObjects": {}}),
        '{"type": "Ci',
        model.text("CityJSONFeature"),
    ]
    rows = read_cityjson(write_text(tmp_path / "a.jsonl", "\n".join(lines)))
    assert rows.solids[1] == solid(block())
    assert list(rows.problems) == [0] and "line 2" in rows.problems[0]
    with pytest.raises(CitytwinError, match="line 4 begins a second file"):
        read_cityjson(write_text(tmp_path / "a.jsonl", "\n".join(lines * 2)))


JUNK = st.recursive(
    st.none() | st.integers(-2, 30) | st.floats() | st.text("a1", max_size=2),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.just("type"), inner),
)


@given(
    name=st.sampled_from(["boundaries", "lod", "semantics", "children", "attributes"]), junk=JUNK
)
def test_one_broken_building_does_not_fail_the_file(tmp_path_factory, name, junk):
    model = Model()
    model.add("bad", model.shape(block()) | {name: junk}, **{name: junk})
    rows = model.add("good", model.shape(block(20))).read(tmp_path_factory.mktemp("junk"))
    assert rows.solids[1] == solid(block(20)) and 1 not in rows.problems


@given(width=st.integers(1, 90), depth=st.integers(1, 90), high=st.integers(3, 300))
def test_both_formats_give_a_box_its_own_measures(tmp_path_factory, width, depth, high):
    folder, model = tmp_path_factory.mktemp("box"), Model()
    faces = block(width=width, depth=depth, high=high)
    model.add("b0", model.shape(faces, "1.2"), model.shape(faces, kinds=KINDS))
    for rows in (model.read(folder), read_citygml(write_gml(folder, lod1(faces) + bounded(faces)))):
        assert footprint(rows).equals(box(width=width, depth=depth))
        assert values(rows, "id", "height") == [("b0", high - 2)]
        assert (rows.solids[0], rows.surfaces[0]) == (solid(faces), "GRWWWW")


def test_a_linked_solid_has_each_face_once_with_its_holes(tmp_path):
    faces = block()
    faces[0].append(block(width=2, depth=2, high=2, origin=(X + 4, Y + 4))[1][0])
    links = [f'<g:surfaceMember x:href="#f{i}"/>' for i in range(6)]
    broken = gml_solid(2, ['<g:surfaceMember x:href="#elsewhere"/>'])
    rows = read_citygml(write_gml(tmp_path, gml_solid(2, links) + bounded(faces), broken))
    assert (rows.solids[0], rows.surfaces[0]) == (solid(faces), "GRWWWW")
    assert footprint(rows).area == 96
    assert list(rows.problems) == [1] and "#elsewhere" in rows.problems[1]


def test_a_reversed_surface_is_turned_round(tmp_path):
    ring = block()[1][0]
    turned = f'<g:OrientableSurface orientation="-">{polygon([ring])}</g:OrientableSurface>'
    rows = read_citygml(write_gml(tmp_path, gml_solid(2, [turned])))
    assert rows.solids[0] == solid([[[ring[0], *ring[:0:-1]]]])


def test_heights_of_parts_are_weighted_by_area(tmp_path):
    low = part(tags(storeysAboveGround=2) + lod1(block(width=6)))
    high = part(tags(storeysAboveGround=4) + lod1(block(6, width=4, high=14)))
    own = tags(function=1000, roofType=1030, yearOfConstruction=1985)
    own += '<stringAttribute name="ward"><value>007</value></stringAttribute>'
    rows = read_citygml(write_gml(tmp_path, own + low + high, others=["<Road/>"]))
    assert values(rows, *HEIGHTS) == [(2, 6, 6, 12, 12)]
    assert values(rows, "floors", "use", "roof_shape", "year", "ward") == [
        (4, "1000", "slanted", 1985, "007")
    ]
    assert footprint(rows).equals(box()) and "1 Road" in rows.notes[0]


def test_plateau_is_latitude_first_and_its_placeholders_are_no_heights(tmp_path):
    shape = lod1(block(width=1e-4, depth=1e-4, high=5, origin=(135, 34)), order=(1, 0, 2))
    buildings = [shape, tags(measuredHeight=-9999) + shape, tags(measuredHeight=3.5) + shape]
    crs = "http://www.opengis.net/def/crs/EPSG/0/6697"
    rows = read_citygml(write_gml(tmp_path, *buildings, crs=crs))
    assert footprint(rows).bounds == pytest.approx((135, 34, 135.0001, 34.0001), abs=1e-9)
    assert values(rows, "height", "height_max") == [(None, None), (None, None), (3, 3.5)]
    assert values(read_citygml(write_gml(tmp_path, lod1(block(high=5)))), "height") == [(3,)]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("urn:adv:crs:ETRS89_UTM32*DE_DHHN2016_NH", 25832),
        ("urn:adv:crs:DE_DHDN_3GK3*DE_DHHN92_NH", 31467),
        ("urn:ogc:def:crs,crs:EPSG:6.12:31467,crs:EPSG:6.12:5783", 31467),
        ("a local grid", None),
        (None, None),
    ],
)
def test_german_systems_are_known_and_east_first(tmp_path, name, code):
    rows = read_citygml(write_gml(tmp_path, lod1(block(origin=(3.5e6, 5.5e6))), crs=name))
    flat = rows.crs.sub_crs_list[0] if rows.crs and rows.crs.is_compound else rows.crs
    assert (flat and flat.to_epsg()) == code
    assert footprint(rows).bounds[:2] == (3.5e6, 5.5e6)


def test_a_long_file_loses_no_building_between_chunks(tmp_path):
    rows = read_citygml(write_gml(tmp_path, *(lod1(block(20 * i)) for i in range(1100))))
    assert values(rows, "id", "height") == [(f"b{i}", 6) for i in range(1100)]
    assert footprint(rows, 1099).equals(box(20 * 1099))


def test_entities_are_never_expanded(tmp_path):
    prolog = '<!DOCTYPE CityModel [<!ENTITY use "house">]>'
    with pytest.raises(CitytwinError, match=r"model\.gml .* declares XML entities"):
        read_citygml(write_gml(tmp_path, tags(function="&use;"), prolog=prolog))


@pytest.mark.parametrize("read", [read_citygml, read_cityjson])
@pytest.mark.parametrize("text", ["", "[]", '{"type": "CityJSON", "City', "<CityModel><a>", "<a/>"])
def test_a_broken_file_is_named(tmp_path, read, text):
    with pytest.raises(CitytwinError, match="broken"):
        read(write_text(tmp_path / "broken", text))


def test_formats_are_told_apart(tmp_path):
    paths = [
        write_text(tmp_path / "city.json", Model().text(), "utf-16"),
        write_gml(tmp_path),
        write_text(tmp_path / "geo.json", '{"type": "FeatureCollection"}'),
        write_text(tmp_path / "plain.gml", "<FeatureCollection/>"),
        write_text(tmp_path / "broken.zip", "no zip"),
    ]
    assert [p for p in paths if is_cityjson(p)] == paths[:1]
    assert [p for p in paths if is_citygml(p)] == paths[1:2]
    assert not any(map(is_bag, paths))
