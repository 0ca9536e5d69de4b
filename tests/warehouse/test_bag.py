"""BAG 2.0 extracts."""

import io
import zipfile

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from tests.files import write_text
from warehouse.errors import CitytwinError
from warehouse.readers.bag import read_bag_buildings, read_bag_units
from warehouse.readers.formats import is_bag

SQUARE = "0 0 0 10 0 0 10 10 0 0 10 0 0 0 0"


def tags(**fields):
    return "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())


def pand(key, status="Pand in gebruik", ring=SQUARE, dimension=3, **history):
    border = tags(exterior=tags(LinearRing=tags(posList=ring)))
    return tags(
        Pand=tags(
            identificatie=key,
            geometrie=f'<Polygon srsDimension="{dimension}">{border}</Polygon>',
            oorspronkelijkBouwjaar=1930,
            status=status,
            voorkomen=tags(Voorkomen=tags(**{"beginGeldigheid": "2000-01-01"} | history)),
        )
    )


def unit(key, buildings, area=90, uses=("woonfunctie",), status="Verblijfsobject in gebruik"):
    fields = tags(identificatie=key, oppervlakte=area, status=status)
    fields += tags(maaktDeelUitVan="".join(tags(PandRef=each) for each in buildings))
    return tags(Verblijfsobject=fields + "".join(tags(gebruiksdoel=use) for use in uses))


def extract(*objects):
    info = tags(bagInfo=tags(StandTechnischeDatum="2020-09-15"))
    versions = tags(standBestand="".join(tags(stand=tags(bagObject=each)) for each in objects))
    return f'<bagStand xmlns="http://www.kadaster.nl/schemas/lvbag">{info}{versions}</bagStand>'


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_only_current_existing_buildings_are_read_and_the_rest_counted(tmp_path):
    text = extract(
        pand("01", eindGeldigheid="2010-01-01"),
        pand("01"),
        pand("02", "Pand gesloopt"),
        pand("03", "Niet gerealiseerd pand"),
        pand("04", "Bouwvergunning verleend"),
        pand("05", tijdstipInactief="2019-01-01T00:00:00"),
        pand("06", eindGeldigheid="2021-01-01"),
        pand("06", "Pand gesloopt", beginGeldigheid="2021-01-01"),
        unit("11", ["01"]),
    )
    rows = read_bag_buildings(write_text(tmp_path / "a.xml", text))
    assert rows.table.select(["id", "year"]).to_pydict() == {"id": ["01", "06"], "year": [1930] * 2}
    assert list(rows.numbers) == [2, 7] and rows.crs.to_epsg() == 28992
    assert shapely.from_wkb(rows.wkb[0]).equals(shapely.box(0, 0, 10, 10))
    reasons = "historic", "demolished", "never built", "not yet built", "inactive", "not yet valid"
    assert all(f"1 {reason}" in rows.notes[0] for reason in reasons)
    assert "1 Verblijfsobject" in rows.notes[1]


def test_a_broken_outline_spoils_only_its_own_row(tmp_path):
    text = extract(pand("01", ring="0 0 0 1"), pand("02", ring="0 0 4 0 4 3 0 0", dimension=2))
    rows = read_bag_buildings(write_text(tmp_path / "a.xml", text))
    assert list(rows.problems) == [0] and shapely.from_wkb(rows.wkb[1]).area == 6


def test_a_file_of_historic_versions_gives_no_rows(tmp_path):
    text = extract(pand("01", eindGeldigheid="2010-01-01"))
    rows = read_bag_buildings(write_text(tmp_path / "a.xml", text))
    assert len(rows.table) == len(rows.wkb) == 0 and "1 historic" in rows.notes[0]


def test_a_unit_in_two_buildings_gives_each_half(tmp_path):
    text = extract(
        unit("11", ["01", "02"], uses=["woonfunctie", "winkelfunctie"]),
        unit("12", ["01"], status="Verblijfsobject ingetrokken"),
        unit("13", ["01"], area=999999),
        unit("14", []),
    )
    rows = read_bag_units(write_text(tmp_path / "a.xml", text))
    assert rows.table.select(["id", "building_id", "use", "net_area"]).to_pydict() == {
        "id": ["11", "11", "13", "14"],
        "building_id": ["01", "02", "01", None],
        "use": ["woonfunctie,winkelfunctie"] * 2 + ["woonfunctie"] * 2,
        "net_area": [45, 45, None, 90],
    }
    assert list(rows.problems) == [3] and "1 withdrawn" in rows.notes[0]


@given(st.lists(st.tuples(st.integers(2, 5000), st.integers(1, 5)), min_size=1, max_size=8))
def test_dividing_keeps_the_total_area(tmp_path_factory, units):
    text = extract(*(unit(i, range(count), area) for i, (area, count) in enumerate(units)))
    rows = read_bag_units(write_text(tmp_path_factory.mktemp("units") / "a.xml", text))
    assert sum(rows.table["net_area"].to_pylist()) == pytest.approx(sum(a for a, _ in units))


def test_one_nested_zip_gives_buildings_and_units(tmp_path):
    path = tmp_path / "extract.zip"
    members = {
        "0221PND15092020.zip": zipped({"1.xml": extract(pand("01")), "2.xml": extract(pand("02"))}),
        "0221VBO15092020.zip": zipped({"1.xml": extract(unit("11", ["01"]))}),
    }
    path.write_bytes(zipped(members))
    assert is_bag(path)
    rows = read_bag_buildings(path)
    assert rows.table["id"].to_pylist() == ["01", "02"] and "0221VBO15092020.zip" in rows.notes[0]
    assert read_bag_units(path).table["id"].to_pylist() == ["11"]


def test_zips_may_not_expand_or_nest_without_end(tmp_path):
    path = tmp_path / "a.zip"
    path.write_bytes(zipped({"a.xml": extract(pand("01")) + " " * 10**6}))
    with pytest.raises(CitytwinError, match="over 200 times its size"):
        read_bag_buildings(path)
    for _ in range(4):
        path.write_bytes(zipped({"a.zip": path.read_bytes()}))
    with pytest.raises(CitytwinError, match="nested more than 4 deep"):
        read_bag_buildings(path)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.xml", extract(unit("11", ["01"])), "VBO files as units"),
        ("a.xml", extract(pand("01"))[:-30], r"a\.xml cannot be read as a BAG extract"),
        ("a.zip", "no zip", r"a\.zip cannot be read as a BAG extract"),
    ],
)
def test_a_wrong_file_says_what_to_do(tmp_path, name, text, message):
    with pytest.raises(CitytwinError, match=message):
        read_bag_buildings(write_text(tmp_path / name, text))
