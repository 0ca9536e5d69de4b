"""Loading footprints."""

import http.server
import json
import os
import threading

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyogrio
import pytest
import shapely

from citytwin import CitytwinError
from tests.files import X, Y, box, column, rows, write_footprints, write_text


def test_each_format_gives_the_same_building(twin, tmp_path):
    formats = ["fgb", "geojson", "gpkg", "parquet", "shp"]
    for name in formats:
        write_footprints(tmp_path / f"l'été a.{name}", 1, id=[name], Floors=[3], note=["café"])
    twin.load("buildings", [tmp_path / f"l'été a.{name}" for name in formats])
    query = "SELECT building_id, ST_Area(geom), given_floors, attributes->>'note' FROM buildings"
    assert rows(twin, query) == [(name, 100, 3, "café") for name in formats]


def test_a_shapefile_without_cpg_keeps_its_accents(twin, tmp_path):
    for x, encoding in enumerate(["utf-8", "cp1252"]):
        frame = gpd.GeoDataFrame({"USAGE1": ["Résidentiel"]}, geometry=[box(20 * x)], crs=28992)
        frame.to_file(tmp_path / f"{encoding}.shp", encoding=encoding)
        (tmp_path / f"{encoding}.cpg").unlink()
    twin.load("buildings", tmp_path / "*.shp")
    assert (
        rows(twin, "SELECT use, use_class FROM buildings") == [("Résidentiel", "residential")] * 2
    )


@pytest.mark.parametrize(
    "crs", ["EPSG:4326", "EPSG:3857", "+proj=utm +zone=31 +datum=WGS84 +units=ft"]
)
def test_degrees_mercator_and_feet_become_true_metres(twin, tmp_path, crs):
    report = twin.load("buildings", write_footprints(tmp_path / "a.gpkg", [box()], to=crs))
    assert "The warehouse uses EPSG:32631" in str(report)
    assert column(twin, "SELECT ST_Area(geom) FROM buildings") == [pytest.approx(100, rel=0.002)]


def test_later_files_are_moved_into_the_first_ones_system(twin, tmp_path):
    twin.load("buildings", write_footprints(tmp_path / "a.gpkg", [box()]))
    twin.load("buildings", write_footprints(tmp_path / "b.geojson", [box(50)], to=4326, id=["c"]))
    wests = column(twin, "SELECT ST_XMin(geom) FROM buildings ORDER BY building_id")
    assert wests == pytest.approx([X, X + 50], abs=0.01)


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize("name", ["a.shp", "a.geojson", "a.parquet"])
def test_a_file_without_a_system_needs_crs(twin, tmp_path, name):
    path = write_footprints(tmp_path / name, 1, crs=None)
    with pytest.raises(CitytwinError, match=f"{name}.*--crs"):
        twin.load("buildings", path)
    with pytest.raises(CitytwinError, match="cannot be EPSG:4326"):
        twin.load("buildings", path, crs=4326)
    twin.load("buildings", path, crs="local")
    assert twin.status().crs == "local"
    with pytest.raises(CitytwinError, match="cannot be placed on a map"):
        twin.load("buildings", write_footprints(tmp_path / "b.gpkg", 1))


def test_invalid_polygons_are_repaired_and_unusable_rows_rejected(twin, tmp_path):
    bow_tie = shapely.Polygon([(X, Y), (X + 10, Y + 10), (X + 10, Y), (X, Y + 10)])
    flat = shapely.Polygon([(X, Y), (X + 1, Y), (X + 2, Y)])
    shapes = [
        bow_tie,
        None,
        shapely.Point(X, Y),
        flat,
        box(20),
        box(40),
        box(60),
        box(0, 0, 3000, 3000),
    ]
    ids = ["a", "b", "c", "d", "007", "7", None, "town"]
    report = twin.load("buildings", write_footprints(tmp_path / "a.gpkg", shapes, id=ids))
    assert rows(twin, "SELECT building_id, ST_Area(geom) FROM buildings") == [
        ("007", 100),
        ("a", 50),
    ]
    assert rows(twin, "SELECT row_number, reason FROM rejects") == [
        (2, "no geometry that can be read"),
        (3, "a point or line, not a polygon"),
        (4, "a polygon without area"),
        (6, "the same id as row 5"),
        (7, "no id"),
        (8, "too large to be a building"),
    ]
    assert "Repaired 1 invalid polygon" in str(report)
    assert (report.loaded, report.rejected) == (2, 6)


def test_a_curved_polygon_is_read(twin, tmp_path):
    wkt = f"CURVEPOLYGON(CIRCULARSTRING({X - 5} {Y}, {X + 5} {Y}, {X - 5} {Y}))"
    twin.load("buildings", write_text(tmp_path / "a.csv", f'id,WKT\na,"{wkt}"\n'), crs=28992)
    assert column(twin, "SELECT ST_Area(geom) FROM buildings") == [pytest.approx(78.5, abs=0.2)]


def test_loading_a_file_again_replaces_its_rows_and_rejects(twin, tmp_path):
    twin.load("buildings", write_footprints(tmp_path / "other.gpkg", [box(0, 90)], id=["z"]))
    twin.load("buildings", write_footprints(tmp_path / "a.parquet", [box(), box(20), None]))
    twin.load("buildings", write_footprints(tmp_path / "a.parquet", 1))
    assert column(twin, "SELECT building_id FROM buildings") == ["b0", "z"]
    assert rows(twin, "FROM rejects") == []
    twin.load("buildings", tmp_path / "a.parquet", replace=True)
    assert column(twin, "SELECT building_id FROM buildings") == ["b0"]


def test_a_load_is_all_or_nothing(twin, tmp_path):
    good, bad = write_footprints(tmp_path / "a.gpkg", 2), write_text(tmp_path / "b.gpkg", "no")
    with pytest.raises(CitytwinError, match=r"b\.gpkg cannot be read"):
        twin.load("buildings", good, bad)
    assert not twin.path.exists()
    twin.load("buildings", write_footprints(tmp_path / "first.gpkg", 1, id=["first"]))
    with pytest.raises(CitytwinError):
        twin.load("buildings", good, bad, replace=True)
    assert column(twin, "SELECT building_id FROM buildings") == ["first"]


def test_sources_merge_by_id_with_the_register_first_and_then_the_later_file(twin, tmp_path):
    twin.load("records", write_text(tmp_path / "r.csv", "id,floors\n503,4\n"))
    old = write_footprints(
        tmp_path / "a.gpkg", 1, id=["0503"], floors=[4], year=[1900], units=[1], a=[1], b=[1]
    )
    new = write_footprints(
        tmp_path / "b.gpkg", 1, id=["NL.IMBAG.Pand.0503"], floors=[2], year=[1950], b=[2]
    )
    twin.load("buildings", old, new)
    query = """SELECT building_id, given_floors, other_floors, year, units,
        attributes->>'a', attributes->>'b' FROM buildings"""
    assert rows(twin, query) == [("0503", 4, [2], 1950, 1, "1", "2")]


def test_districts_that_reuse_ids_are_not_merged(twin, tmp_path):
    twin.load("buildings", write_footprints(tmp_path / "north.gpkg", [box()]))
    south = write_footprints(tmp_path / "south.gpkg", [box(0, -900)])
    with pytest.raises(CitytwinError, match="in other places"):
        twin.load("buildings", south)
    twin.load("buildings", south, map={"id": ""})
    assert column(twin, "SELECT building_id FROM buildings") == ["150005.00_449105.00", "b0"]


def test_a_geopackages_own_key_can_be_the_id(twin, tmp_path):
    table = pa.table({"id": [17], "geom": [box().wkb]})
    path = tmp_path / "a.gpkg"
    options = {"geometry_name": "geom", "geometry_type": "Polygon", "crs": "EPSG:28992"}
    pyogrio.write_arrow(table, path, layer_options={"FID": "id"}, **options)
    twin.load("buildings", path)
    assert column(twin, "SELECT building_id FROM buildings") == ["17"]


def test_several_layers_need_a_choice(twin, tmp_path):
    path = write_footprints(tmp_path / "a.gpkg", 1)
    gpd.GeoDataFrame({"id": ["p"]}, geometry=[box(50)], crs=28992).to_file(path, layer="plots")
    with pytest.raises(CitytwinError, match=r"--layer.*plots"):
        twin.load("buildings", path)
    twin.load("buildings", path, layer="a")
    twin.load("buildings", path, layer="Plots")
    assert column(twin, "SELECT building_id FROM buildings") == ["b0", "p"]


def test_placeholders_are_unknown_and_on_record(twin, tmp_path):
    values = {"floors": [9999, 2], "height": [0, -9999], "year": [1005, 9999]}
    twin.load("buildings", write_footprints(tmp_path / "a.gpkg", 2, **values))
    assert rows(twin, "SELECT given_floors, given_height, year FROM buildings") == [
        (None,) * 3,
        (2, None, None),
    ]
    assert twin.status().ignored_values == 5


def test_heights_that_look_like_feet_need_a_unit(twin, tmp_path):
    path = write_footprints(tmp_path / "a.gpkg", 20, height=[30.0] * 20, floors=[3] * 20)
    with pytest.raises(CitytwinError, match="--height-unit"):
        twin.load("buildings", path)
    twin.load("buildings", path, height_unit="ft")
    assert column(twin, "SELECT DISTINCT given_height FROM buildings") == [pytest.approx(9.144)]


def test_homes_are_known_by_standard_or_given_codes(twin, tmp_path):
    uses = ["woonfunctie", "woonfunctie,winkelfunctie", "kantoorfunctie", "Indifférencié"]
    twin.load("buildings", write_footprints(tmp_path / "a.parquet", 4, use=uses))
    assert column(twin, "SELECT use_class FROM buildings") == [
        "residential",
        "mixed",
        "other",
        None,
    ]
    path = write_footprints(tmp_path / "a.parquet", 2, use=[411.0, 452.0])
    assert "--residential" in str(twin.load("buildings", path))
    assert column(twin, "SELECT use_class FROM buildings") == [None, None]
    twin.load("buildings", path, residential="411, 412")
    assert column(twin, "SELECT use_class FROM buildings") == ["residential", "other"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"map": {"floors": "levels"}}, "no column levels.*Its columns: id, floors"),
        ({"map": {"storeys": "floors"}}, "no role of buildings"),
        ({"feature": "floors"}, "cannot be a --feature"),
        ({"residential": "1"}, "--map use=COLUMN"),
        ({"crs": "EPSG:0"}, "not a known coordinate system"),
    ],
)
def test_a_wrong_option_is_explained(twin, tmp_path, options, message):
    with pytest.raises(CitytwinError, match=message):
        twin.load("buildings", write_footprints(tmp_path / "a.gpkg", 1, floors=[2]), **options)


def test_odd_names_and_ids_stay_text(twin, tmp_path):
    odd = "x\"'); DROP TABLE buildings; --"
    twin.load(
        "buildings",
        write_footprints(tmp_path / "a.parquet", 1, id=[odd], **{odd: [odd]}),
        feature=odd,
    )
    [(building, attributes)] = rows(twin, "SELECT building_id, attributes FROM buildings")
    assert (building, json.loads(attributes)) == (odd, {odd: odd})


def test_a_file_that_points_at_a_url_makes_no_request(twin, tmp_path):
    requests = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def parse_request(self):
            requests.append(self.raw_requestline)
            return super().parse_request()

    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.geojson"
        layer = f'<OGRVRTLayer name="a"><SrcDataSource>{url}</SrcDataSource></OGRVRTLayer>'
        path = write_text(tmp_path / "a.vrt", f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>")
        with pytest.raises(CitytwinError, match=r"a\.vrt"):
            twin.load("buildings", path)
        server.shutdown()
    assert requests == []


def test_a_geojson_feature_that_gdal_would_skip_is_noticed(twin, tmp_path):
    path = write_footprints(tmp_path / "a.geojson", 3)
    path.write_text(path.read_text().replace('"Feature"', '"feature"', 1))
    with pytest.raises(CitytwinError, match="3 features, of which only 2"):
        twin.load("buildings", path)


def test_a_folder_load_names_the_files_it_passes_over(twin, tmp_path):
    (folder := tmp_path / "in").mkdir()
    write_footprints(folder / "a.shp", 1)
    write_text(folder / "b.dxf", "0")
    assert "Passed over b.dxf. " in str(twin.load("buildings", folder))


def test_exported_predictions_do_not_come_back_as_records(twin, tmp_path):
    twin.load("buildings", write_footprints(tmp_path / "a.gpkg", 1, height=[8.0]))
    twin.build()
    twin.export("floor_predictions", tmp_path / "out.gpkg")
    twin.load("buildings", tmp_path / "out.gpkg")
    assert column(twin, "SELECT given_floors FROM buildings") == [None]


def test_feet_are_noticed_when_the_register_brings_the_floors(twin, tmp_path):
    path = write_footprints(tmp_path / "a.gpkg", 20, height=[30.0] * 20)
    register = write_text(
        tmp_path / "r.csv", "id,floors\n" + "".join(f"b{i},3\n" for i in range(20))
    )
    twin.load("buildings", path)
    with pytest.raises(CitytwinError, match=r"a\.gpkg may not give its heights in metres"):
        twin.load("records", register)
    twin.load("buildings", path, height_unit="m")
    assert twin.load("records", register).loaded == 20


def test_long_integer_ids_survive_a_null_and_geojson_feature_ids_are_used(twin, tmp_path):
    ids = pd.array([2**53 + 1, None], dtype="Int64")
    twin.load("buildings", write_footprints(tmp_path / "a.gpkg", 2, id=ids))
    path = write_footprints(tmp_path / "a.geojson", 1, id=None)
    path.write_text(path.read_text().replace('"type": "Feature",', '"type": "Feature", "id": 501,'))
    twin.load("buildings", path)
    assert column(twin, "SELECT building_id FROM buildings") == ["501", str(2**53 + 1)]


def test_a_damaged_shapefile_supersedes_nothing(twin, tmp_path):
    twin.load("buildings", write_footprints(tmp_path / "good.gpkg", 1))
    for count, ids, damage, message in [
        (30, None, lambda path: path.write_bytes(path.read_bytes()[:2000]), "cut short"),
        (30, [*range(30)], lambda path: os.truncate(path.with_suffix(".dbf"), 300), r"a\.shp"),
        (30, None, lambda path: path.with_suffix(".dbf").unlink(), "lacks its .dbf"),
        (30, [0] * 30, lambda path: None, "it is no id"),
        (0, None, lambda path: None, "no rows|no shapes|0 layers"),
    ]:
        damage(path := write_footprints(tmp_path / "a.shp", count, id=ids))
        with pytest.raises(CitytwinError, match=message):
            twin.load("buildings", path, replace=True)
    assert column(twin, "SELECT building_id FROM buildings") == ["b0"]


def test_a_first_file_in_a_wrong_system_is_pointed_out_and_no_other_follows_it(twin, tmp_path):
    dutch = write_footprints(tmp_path / "a.shp", 1)
    dutch.with_suffix(".prj").unlink()
    said = repr(twin.load("buildings", dutch, crs=2154))
    assert "°S" in said and "outside the area of EPSG:2154" in said
    with pytest.raises(CitytwinError, match="start a new warehouse"):
        twin.load("buildings", dutch, crs=28992, replace=True)
