import csv
import json

import geopandas as gpd
import openpyxl
import pyogrio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from citytwin import CitytwinError
from citytwin.queries import connect_for_queries
from tests.files import box, column, write_footprints
from warehouse.export import export
from warehouse.formulas import marked, unmarked
from warehouse.inbox import inbox_of
from warehouse.schema import existing_tables

FORMULA = '=HYPERLINK("x")'


@pytest.fixture
def twin(twin, tmp_path):
    path = write_footprints(
        tmp_path / "in.gpkg", 2, id=["007", "8"], address=[FORMULA, None], ground_z=[-1.5, 2]
    )
    twin.load("buildings", path)
    return twin


@pytest.mark.parametrize("name", ["out.gpkg", "out.parquet", "out.geojson"])
def test_a_map_export_puts_each_building_in_its_true_place(twin, tmp_path, name):
    assert twin.export("buildings", tmp_path / name).row_count == 2
    frame = (gpd.read_parquet if "parquet" in name else gpd.read_file)(tmp_path / name)
    assert frame.crs.to_epsg() == (4326 if "geojson" in name else 28992)
    assert frame["building_id"].tolist() == ["007", "8"]
    assert frame.to_crs(28992).geometry[0].hausdorff_distance(box()) < 0.01


def test_a_geopackage_names_its_system_by_code(twin, tmp_path):
    twin.export("buildings", tmp_path / "out.gpkg")
    info = pyogrio.read_info(tmp_path / "out.gpkg")
    assert (info["crs"], info["geometry_type"], info["features"]) == ("EPSG:28992", "Polygon", 2)


def test_geojson_is_longitude_first(twin, tmp_path):
    twin.export("buildings", tmp_path / "out.geojson")
    feature = json.loads((tmp_path / "out.geojson").read_text())["features"][0]
    assert feature["geometry"]["coordinates"][0][0] == pytest.approx([5.31, 52.04], abs=0.01)


def test_a_query_that_transforms_its_geometry_is_never_mislabelled(twin, tmp_path):
    moved = "ST_Transform(geom, 'EPSG:28992', 'EPSG:3857', true)"
    with pytest.raises(CitytwinError, match="ST_SetCRS"):
        twin.export(f"SELECT {moved} AS geom FROM buildings", tmp_path / "out.gpkg")
    twin.export(f"SELECT ST_SetCRS({moved}, 'EPSG:3857') FROM buildings", tmp_path / "out.gpkg")
    assert gpd.read_file(tmp_path / "out.gpkg").crs.to_epsg() == 3857


def test_rows_about_buildings_get_their_footprints_and_keep_their_order(twin, tmp_path):
    twin.export(
        "SELECT building_id, 1 AS fid FROM buildings ORDER BY 1 DESC", tmp_path / "out.gpkg"
    )
    assert (
        gpd.read_file(tmp_path / "out.gpkg")
        .geometry.geom_equals(gpd.GeoSeries([box(20), box()], crs=28992))
        .all()
    )


def test_text_stays_text_in_a_workbook(twin, tmp_path):
    twin.export("SELECT building_id, address, given_ground_z FROM buildings", tmp_path / "out.xlsx")
    cells = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows)[1]
    assert [(c.value, c.data_type) for c in cells] == [("007", "s"), (FORMULA, "s"), (-1.5, "n")]


def test_text_is_no_formula_in_csv(twin, tmp_path):
    twin.export('SELECT address, given_ground_z AS "=z" FROM buildings', tmp_path / "out.csv")
    lines = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert lines == [["address", "'=z"], ["'" + FORMULA, "-1.5"], ["", "2.0"]]


def test_odd_text_comes_out_of_a_workbook_and_a_csv_file_as_it_went_in(twin, tmp_path):
    texts = ["{=A1}", "<r><t>a</t></r>", "'=A1", "'s-Hertogenbosch", "@a", "+31 6", "http://a.b"]
    query = f'SELECT unnest([{", ".join(f"$${text}$$" for text in texts)}]) AS "=A1"'
    twin.export(query, tmp_path / "out.xlsx")
    cells = next(openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns)
    assert [(c.value, c.data_type) for c in cells] == [(text, "s") for text in ["=A1", *texts]]
    twin.export(query, tmp_path / "out.csv")
    lines = [cell for [cell] in csv.reader((tmp_path / "out.csv").read_text().splitlines())]
    assert lines == list(map(marked, ["=A1", *texts]))


@given(st.text("'=+-@ \ta", max_size=5))
def test_the_mark_on_a_formula_can_be_taken_off_again(text):
    assert unmarked(marked(text)) == text
    assert not marked(text).lstrip().startswith(tuple("=+-@"))


def test_no_export_replaces_a_moved_source_the_warehouse_or_its_inbox(twin, tmp_path):
    (tmp_path / "moved").mkdir()
    (tmp_path / "in.gpkg").rename(tmp_path / "moved/in.gpkg")
    inbox_of(twin.path).touch()
    (tmp_path / "inbox.csv").symlink_to(inbox_of(twin.path))
    (tmp_path / "twin.csv").symlink_to(twin.path)
    for name in ("moved/in.gpkg", "inbox.csv", "twin.csv"):
        with pytest.raises(CitytwinError, match="own inputs"):
            twin.export("buildings", tmp_path / name)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".gpkg"])
def test_every_table_can_be_exported(town, tmp_path, suffix):
    with connect_for_queries(town.path) as con:
        for table in existing_tables(con) - {"floor_models"}:
            found = con.sql(f"FROM {table} LIMIT 5")
            assert export(con, found, tmp_path / f"a{suffix}", town.path).row_count == len(found)


@pytest.mark.parametrize(
    ("query", "name", "message"),
    [
        ("buildings", "in.gpkg", "own inputs"),
        ("buildings", "out.shp", "no export format"),
        ("buildings", "missing/out.csv", "cannot be written"),
        ("record_flags", "kept.csv", "citytwin build"),
        ("SELECT error('late') FROM range(5)", "kept.csv", "late"),
        ("SELECT repeat('x', 40000)", "out.xlsx", "more than a cell holds"),
        ("SELECT 'infinity'::DATE", "out.xlsx", "a date after 9999"),
        ("buildings", "out.city.json", "citytwin build"),
        ("SELECT 1", "out.geojson", "needs shapes"),
        ("buildings", "project.gpkg", "layers that would be lost: roads"),
    ],
)
def test_a_failed_export_changes_no_file(twin, tmp_path, query, name, message):
    (tmp_path / "kept.csv").write_text("mine")
    gpd.GeoDataFrame(geometry=[box()], crs=28992).to_file(tmp_path / "project.gpkg", layer="roads")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(CitytwinError, match=message):
        twin.export(query, tmp_path / name)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "select",
    [
        "ST_Centroid(geom) AS centre, geom",
        "building_id AS Building_ID, 'text' AS geom",
        "ST_X(ST_Transform(ST_Centroid(geom), 'EPSG:28992', 'EPSG:4326', true)) AS lon, geom",
    ],
)
def test_the_footprint_is_the_shape_whatever_else_is_selected(twin, tmp_path, select):
    twin.export(f"SELECT {select} FROM buildings", tmp_path / "out.gpkg")
    assert gpd.read_file(tmp_path / "out.gpkg").geometry[0].equals(box())


def test_an_ibis_table_is_exported(twin, tmp_path):
    buildings = twin.table("buildings")
    twin.export(buildings.filter(buildings.building_id == "8"), tmp_path / "out.gpkg")
    assert gpd.read_file(tmp_path / "out.gpkg").geometry[0].equals(box(20))


def test_a_map_is_exported_and_replaced_under_any_name(town, tmp_path):
    out = tmp_path / "Zoë's [new] a!b;c.gpkg"
    for limit in (3, 2):
        town.export(f"FROM buildings LIMIT {limit}", out)
    assert len(gpd.read_file(out.rename(tmp_path / "plain.gpkg"))) == 2


def test_text_like_a_formula_loads_back_from_csv_unchanged(twin, tmp_path):
    twin.export("SELECT '8' AS id, '=1+1' AS address", tmp_path / "r.csv")
    twin.load("records", tmp_path / "r.csv")
    assert column(twin, "SELECT address FROM buildings WHERE id_key = '8'") == ["=1+1"]


def test_a_rooms_plan_is_not_passed_off_as_map_coordinates(town, tmp_path):
    town.export("spaces", tmp_path / "rooms.gpkg")
    assert gpd.read_file(tmp_path / "rooms.gpkg").crs.is_engineering
    with pytest.raises(CitytwinError, match="in local metres"):
        town.export("spaces", tmp_path / "rooms.geojson")
