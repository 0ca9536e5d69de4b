"""Cadastral units and neighbourhoods, from files to features."""

import pytest

from citytwin import CitytwinError
from tests.files import box, column, rows, write_footprints, write_text

UNITS = """building_id;use;net_area
b0;woonfunctie;50,5
b0;woonfunctie;50,5
b1;woonfunctie;80
b1;winkelfunctie;120
b2;kantoorfunctie;999999
gone;woonfunctie;60
"""
CADASTRE = "SELECT units, net_area, use_class FROM buildings"
CENSUS = """SELECT census_id, population_density, multi_household, cafes
    FROM building_features ORDER BY building_id"""


def test_units_are_summed_and_a_building_without_any_has_none_only_where_the_list_reaches(
    twin, tmp_path
):
    twin.load("units", write_text(tmp_path / "u.csv", UNITS))
    shapes = [box(0), box(20), box(40), box(60), box(9000)]
    report = twin.load("buildings", write_footprints(tmp_path / "a.parquet", shapes))
    assert rows(twin, CADASTRE) == [
        (2, 101, "residential"),
        (2, 200, "mixed"),
        (1, None, "other"),
        (0, None, None),
        (None, None, None),
    ]
    assert "No building matches 1 unit, such as gone" in str(report)


def test_a_unit_counts_once_within_and_across_files(twin, tmp_path):
    twin.load("buildings", write_footprints(tmp_path / "a.parquet", 1))
    header = "identificatie,pandidentificatie,oppervlakte\n"
    report = twin.load(
        "units", write_text(tmp_path / "may.csv", header + "1,b0,50\n01,b0,50\n2,b0,70\n")
    )
    twin.load("units", write_text(tmp_path / "june.csv", header + "2,b0,75\n"))
    assert report.rejected == 1
    assert rows(twin, CADASTRE) == [(2, 125, None)]


def test_units_without_their_building_column_say_how_to_name_it(twin, tmp_path):
    with pytest.raises(CitytwinError, match="--map building_id=COLUMN"):
        twin.load("units", write_text(tmp_path / "u.csv", "house,area\n1,50\n"))


def test_a_census_table_is_joined_to_polygons_by_code_and_to_buildings_by_place(twin, tmp_path):
    table = "Key figures\nbuurtcode,aantal_inwoners,percentage_meergezinswoning,cafes\n"
    table += "bu01,9999,40,-99999999\nBU02,200,.,2.5\nBU03,5,0,0\n"
    twin.load("census", write_text(tmp_path / "c.csv", table))
    areas = [box(-500, -500, 3000, 1000), box(90, -50, 100, 100)]
    twin.load(
        "census",
        write_footprints(tmp_path / "c.gpkg", areas, to=4326, id=["BU01", "BU02"]),
        crs=4326,
    )
    twin.load("buildings", write_footprints(tmp_path / "a.parquet", [box(), box(100), box(9000)]))
    twin.build()
    assert rows(twin, CENSUS) == [
        ("BU01", pytest.approx(3333, rel=0.002), 40, None),
        ("BU02", pytest.approx(20_000, rel=0.002), None, 2.5),
        (None, None, None, None),
    ]
    assert column(twin, "SELECT id FROM rejects WHERE cause = 'unmatched'") == ["BU03"]


def test_a_newer_list_without_ids_replaces_a_buildings_units_and_withdrawn_ones_are_rejected(
    twin, tmp_path
):
    twin.load("buildings", write_footprints(tmp_path / "a.parquet", 1))
    twin.load("units", write_text(tmp_path / "may.csv", "building_id,net_area\nb0,50\nb0,60\n"))
    june = "building_id,net_area,status\nb0,70,\nb0,140,Verblijfsobject ingetrokken\n"
    twin.load("units", write_text(tmp_path / "june.csv", june))
    assert rows(twin, CADASTRE) == [(1, 70, None)]
    assert column(twin, "SELECT reason FROM rejects") == ["withdrawn, by its status"]


def test_percentages_that_a_spreadsheet_holds_as_fractions_are_pointed_out(twin, tmp_path):
    path = write_text(tmp_path / "c.csv", "id,multi_household\nBU01,0.4\n")
    assert "multiply them by 100" in str(twin.load("census", path))


def test_of_two_polygons_with_one_code_the_one_with_figures_is_kept(twin, tmp_path):
    columns = {"id": ["BU01", "BU01"], "population": [-99999999, 500]}
    twin.load("census", write_footprints(tmp_path / "c.gpkg", 2, **columns))
    assert column(twin, "SELECT population FROM census") == [500]
