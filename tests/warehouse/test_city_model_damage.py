"""Generated city models, whole, damaged and oversized."""

import json
import os
import re
import zipfile

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.geometry.solids import measure_solids
from tests.files import X, Y, column, write_text
from tests.warehouse.test_city_models import (
    JUNK,
    KINDS,
    Model,
    block,
    bounded,
    footprint,
    gml_solid,
    lod1,
    part,
    polygon,
    tags,
    values,
    write_gml,
)
from warehouse.errors import CitytwinError
from warehouse.readers.bag import read_bag_buildings
from warehouse.readers.citygml import read_citygml
from warehouse.readers.cityjson import read_cityjson

SIZES = st.lists(st.tuples(st.integers(2, 30), st.integers(3, 60)), min_size=1, max_size=4)
WORDS = ["", "nan", "1e999", "1e300", "-", "&x;", "<", "\0", "9" * 30, "#f0", "b:Building", "é"]


def both_formats(folder, parts):
    """One building of these parts, each with an LoD1 and an LoD2."""
    model = Model().add("b0", attributes={"storeysAboveGround": 2, "function": "1000"})
    for i, faces in enumerate(parts):
        shapes = model.shape(faces, "1.2"), model.shape(faces, kinds=KINDS)
        model.add(f"p{i}", *shapes, kind="BuildingPart", parents=["b0"])
    text = model.text(metadata={"referenceSystem": "EPSG:28992"})
    gml = tags(storeysAboveGround=2) + "".join(part(lod1(f) + bounded(f)) for f in parts)
    return write_text(folder / "model.city.json", text), write_gml(folder, gml)


@settings(max_examples=30)
@given(sizes=SIZES, turn=st.floats(0, 6.3), ground=st.integers(-5, 900))
def test_a_row_of_parts_has_their_area_height_and_volume(tmp_path_factory, sizes, turn, ground):
    widths, heights = np.array(sizes).T
    turned = [[np.cos(turn), np.sin(turn), 0], [-np.sin(turn), np.cos(turn), 0], [0, 0, 1]]
    parts = [
        (np.array(block(x, width, low=0, high=high, origin=(0, 0))) @ turned + [X, Y, ground])
        for x, width, high in zip(np.cumsum(widths) - widths, widths, heights, strict=True)
    ]
    as_json, as_gml = both_formats(tmp_path_factory.mktemp("row"), [p.tolist() for p in parts])
    for rows in (read_cityjson(as_json), read_citygml(as_gml)):
        assert footprint(rows).area == pytest.approx(10 * widths.sum())
        assert values(rows, "ground_z", "height_min", "height_max") == [
            (ground, heights.min(), heights.max())
        ]
        volume = measure_solids(rows.solids, rows.surfaces)["volume_lod2"]
        assert volume == pytest.approx([10 * widths @ heights])


def assert_refused_or_accounted_for(read, path):
    try:
        rows = read(path)
    except CitytwinError as error:
        assert path.name in str(error)
    else:
        assert len(rows.table) == len(rows.wkb) == len(rows.solids) > 0
        assert np.isfinite(shapely.get_coordinates(shapely.from_wkb(rows.solids))).all()


def with_junk(value, choices, junk):
    """`value`, with what lies at the end of a path of choices replaced."""
    if not choices or not isinstance(value, list | dict) or not value:
        return junk
    key = list(value if isinstance(value, dict) else range(len(value)))[choices[0] % len(value)]
    value[key] = with_junk(value[key], choices[1:], junk)
    return value


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    paths = both_formats(tmp_path_factory.mktemp("whole"), [block(), block(10, high=12)])
    return [path.read_text() for path in paths]


@given(choices=st.lists(st.integers(0, 11), min_size=1, max_size=9), junk=JUNK)
def test_junk_anywhere_in_cityjson_is_refused_or_read(tmp_path_factory, texts, choices, junk):
    text = json.dumps(with_junk(json.loads(texts[0]), choices, junk))
    path = write_text(tmp_path_factory.mktemp("junk") / "a.city.json", text)
    assert_refused_or_accounted_for(read_cityjson, path)


def damaged(text, random):
    words = re.split(r'([\s<>",\[\]]+)', text)
    words[2 * random.randrange(len(words) // 2)] = random.choice(WORDS)
    return "".join(words)[: random.choice([None] * 5 + [random.randrange(len(text)) + 1])]


@given(random=st.randoms())
def test_a_changed_word_or_a_cut_is_refused_or_read(tmp_path_factory, texts, random):
    path = tmp_path_factory.mktemp("cut") / "a"
    for read, text in zip((read_cityjson, read_citygml), texts, strict=True):
        assert_refused_or_accounted_for(read, write_text(path, damaged(text, random)))


def test_a_damaged_building_is_a_visible_reject(twin, tmp_path):
    model = Model().add("shared", kind="BuildingPart")
    model.add("good", model.shape(block()), children=["shared"])
    model.add("thief", model.shape(block(20)), children=["shared"])
    model.add("lost", model.shape(block(40)) | {"boundaries": [[[[0, 1, 999]]]]})
    model.add("high", model.shape(block(60, high=1e300))).add("bare")
    twin.load("buildings", write_text(tmp_path / "a.json", model.text()), crs="EPSG:28992")
    assert column(twin, "SELECT building_id FROM buildings") == ["good"]
    assert column(twin, "SELECT id FROM rejects ORDER BY 1") == ["bare", "high", "lost", "thief"]


def test_links_cannot_multiply_a_shape(tmp_path):
    linking = part(gml_solid(2, ['<g:surfaceMember x:href="#f"/>']))
    path = write_gml(tmp_path, gml_solid(2, [polygon(block()[1], "f")]) + 51 * linking)
    assert "over 50 times" in read_citygml(path).problems[0]


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_cityjson, "[" * 10**5, "nested too deep"),
        (read_citygml, "<CityModel>" + "<a>" * 10**5, "nested over 200 deep"),
        (read_bag_buildings, "<bagStand>" + "<a>" * 10**5, "nested over 200 deep"),
        (read_citygml, "<CityModel><a>" + "<b/>" * 10**5, "one object in it is over"),
        (read_citygml, "<CityModel><a>" + "1 " * 10**6, "one object in it is over"),
        (
            read_cityjson,
            '{"type": "CityJSON", "CityObjects": {}}\n' + "1" * 2**21,
            "line 2 is over",
        ),
        (read_citygml, '<!DOCTYPE a [<!ATTLIST a b CDATA "c">]><a/>', "never expanded"),
        (read_bag_buildings, '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "never expanded"),
    ],
    ids=range(8),
)
def test_what_exceeds_a_limit_is_refused(tmp_path, monkeypatch, read, text, message):
    monkeypatch.setattr("warehouse.readers.xml_stream.MOST_TAGS", 50_000)
    monkeypatch.setattr("warehouse.readers.xml_stream.LARGEST_MEMBER_BYTES", 2**20)
    monkeypatch.setattr("warehouse.readers.cityjson.LONGEST_LINE_BYTES", 2**20)
    with pytest.raises(CitytwinError, match=message):
        read(write_text(tmp_path / "a", text))


def test_a_huge_document_is_refused_unread(tmp_path):
    path = write_text(tmp_path / "a.city.json", "{\n")
    os.truncate(path, 2**31 + 1)  # which takes no room
    with pytest.raises(CitytwinError, match="convert it to CityJSONSeq"):
        read_cityjson(path)


def test_attributes_cannot_make_columns_without_end(tmp_path):
    with pytest.raises(CitytwinError, match="over 2,000 different attributes"):
        Model().add("a", attributes={f"a{i}": 1 for i in range(2001)}).read(tmp_path)


def test_a_zip_that_cannot_be_unpacked_in_steps_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("0221PND15092020.xml", "<bagStand/>")
    with pytest.raises(CitytwinError, match="not packed with Deflate"):
        read_bag_buildings(tmp_path / "a.zip")
