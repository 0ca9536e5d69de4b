import shutil

import duckdb
import numpy as np
import pytest
import rasterio
from pyproj import Transformer
from pytest import approx

import citytwin
from citytwin.demo.flood import LEVEL
from tests.files import X, Y, box, column, rows, write_footprints, write_text
from transforms.applications import building_flood, building_floors
from transforms.step import start_build
from warehouse.connection import transaction
from warehouse.errors import CitytwinError
from warehouse.messages import no_progress


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A bungalow against a house, flats over a shop, a hall, and one of which nothing is known."""
    folder = tmp_path_factory.mktemp("street")
    footprints = write_footprints(
        folder / "street.parquet",
        [box(0), box(10), box(40), box(60), box(80)],
        id=["bungalow", "house", "flats", "hall", "blank"],
        floors=[1, 2, 4, 1, None],
        height=[3, 6, 12, 3, None],
        ground_z=[10, 10, 11, 14, None],
        use=["house", "house", None, "industrial", None],
        units=[1, 1, None, 1, None],
    )
    units = "building_id,use,net_area\nflats,shop,80\n" + "flats,flat,80\n" * 3
    census = write_footprints(
        folder / "census.parquet", [box(-5, -5, 80, 20)], id=["n"], population=[12]
    )
    with citytwin.open(folder / "street.duckdb") as twin:
        twin.load("buildings", footprints)
        twin.load("units", write_text(folder / "units.csv", units))
        twin.load("census", census)
        twin.build("floors")
    return twin.path


@pytest.fixture
def street(built, tmp_path):
    with citytwin.open(shutil.copy(built, tmp_path)) as twin:
        yield twin


def by_id(twin, columns, table):
    found = rows(twin, f"SELECT building_id, {columns} FROM {table}")
    return {key: tuple(rest) if len(rest) > 1 else rest[0] for key, *rest in found}


def flood(twin, *files, **options):
    report = twin.load("flood", files, **options)
    with transaction(twin.path) as con, start_build(con, no_progress) as build:
        building_flood.run(build)
    return report, by_id(twin, "depth", "building_flood")


def write_raster(path, values, cell=1, corner=(X - 5, Y + 15), scale=1, **profile):
    bands = np.asarray(values).reshape(-1, *np.shape(values)[-2:])
    count, height, width = bands.shape
    transform = rasterio.Affine(cell, 0, corner[0], 0, -cell, corner[1])
    profile = {"crs": "EPSG:28992", "dtype": bands.dtype, "transform": transform} | profile
    with rasterio.open(path, "w", width=width, height=height, count=count, **profile) as file:
        file.write(bands)
        file.scales = [scale] * count
    return path


def test_the_envelope_and_the_residents_of_a_street(street):
    columns = "gross_floor_area, volume, roof_area, party_wall_area, exposed_wall_area, basis"
    energy = by_id(street, columns, "building_energy")
    assert energy["bungalow"] == approx((100, 300, 100, 30, 90, "record"))
    assert energy["house"] == approx((200, 600, 100, 30, 210, "record"))
    assert energy["blank"] == (None, None, None, 0, None, None)
    residents = by_id(street, "residents", "building_population")
    assert residents == approx({"bungalow": 2, "house": 4, "flats": 6, "hall": 0, "blank": None})


def test_a_plain_client_finds_the_dry_floors_at_a_level_or_a_depth(built):
    columns = "depth, dry_floors, homes_without_dry_floor, residents_without_dry_floor"
    with duckdb.connect(built, read_only=True) as con:

        def ask(call):
            return {
                r[0]: r[1:]
                for r in con.sql(f"SELECT building_id, {columns} FROM {call}").fetchall()
            }

        assert ask("dry_floors(13)") == {
            "bungalow": (3, 0, 1, 2),
            "house": (3, 1, 0, 0),
            "flats": (2, 3, 0, 0),
            "hall": (0, 1, 0, 0),
            "blank": (None, None, None, None),
        }
        assert ask("dry_floors(13.1)")["house"] == (3.1, 0, 1, 4)
        assert ask("dry_floors_at_depth(9.5)")["flats"] == (9.5, 0, 3, 6)
        assert ask("dry_floors_at_depth(1)")["blank"] == (1, None, None, None)
        assert con.sql("FROM building_flood").fetchall() == []


def test_a_review_beats_a_record_and_a_doubt_lowers_the_cautious_count(street):
    with transaction(street.path) as con, start_build(con, no_progress) as build:
        con.execute("""
            UPDATE floor_predictions SET floors = 3, floors_low = 2,
                record_doubt = if(building_id = 'flats', 0.2, 0.9);
            INSERT INTO floor_doubts (building_id, kind) VALUES ('bungalow', 'unlikely'),
                ('flats', 'unlikely'), ('house', 'impossible'), ('hall', 'impossible');
            INSERT INTO reviewed_floors (building_id, floors) VALUES ('hall', 5)
        """)
        building_floors.run(build)
    found = rows(street, "SELECT building_id, floors, floors_low, basis FROM building_floors")
    assert sorted(found) == [
        ("blank", 3, 2, "prediction"),
        ("bungalow", 3, 1, "prediction"),
        ("flats", 4, 2, "record"),
        ("hall", 5, 5, "review"),
        ("house", 3, 2, "prediction"),
    ]


def test_the_deepest_polygon_counts_and_a_row_without_a_depth_is_a_reject(street, tmp_path):
    shapes = [box(-5, 0, 28), box(15, 0, 8), box(38, 0, 14), box(60), box(60), box(60)]
    depths = ["0,5", "2 - 3,5 m", "0", "deep", "-9999", None]
    zones = write_footprints(tmp_path / "z.gpkg", shapes, to=4326, water=depths)
    with pytest.raises(CitytwinError, match="--map depth=COLUMN"):
        street.load("flood", zones)
    report, found = flood(street, zones, map={"depth": "water"})
    assert (report.loaded, report.rejected) == (3, 3)
    assert found == {"bungalow": 0.5, "house": 3.5, "flats": 0, "hall": None, "blank": None}
    assert column(street, "SELECT sum(residents_without_dry_floor) FROM building_flood") == [6]


def test_a_raster_is_read_with_its_scale_and_gaps_across_blocks(street, tmp_path):
    values = np.zeros((200, 800), "int16")  # 10 cm cells, from 5 m west of the street
    values[:, :150], values[100, 249] = 50, 320
    values[:, 400:600] = 120
    values[50:150, 450:550] = values[:, 600:] = -1  # the flats are cut out, the hall is unmapped
    path = write_raster(tmp_path / "d.tif", values, 0.1, scale=0.01, nodata=-1)
    _, found = flood(street, path)
    assert found == {"bungalow": 0.5, "house": 3.2, "flats": 1.2, "hall": None, "blank": None}


def test_a_raster_in_degrees_and_centimetres_needs_its_options(street, tmp_path):
    corner = Transformer.from_crs(28992, 4326, always_xy=True).transform(X - 5, Y + 15)
    values = np.full((2, 20, 30), 150, "int16")  # 41 m across
    path = write_raster(tmp_path / "d.tif", values, 2e-5, corner, crs=None)
    options = {}
    for name, value in (("layer", "2"), ("crs", "EPSG:4326"), ("height_unit", "cm")):
        with pytest.raises(CitytwinError, match="--" + name.replace("_", "-")):
            street.load("flood", path, **options)
        options[name] = value
    _, found = flood(street, path, **options)
    assert found == {"bungalow": 1.5, "house": 1.5, "flats": None, "hall": None, "blank": None}


def test_a_raster_that_is_cut_short_or_no_raster_is_refused(street, tmp_path):
    path = write_raster(tmp_path / "d.tif", np.ones((300, 300), "float32"))
    for content in (path.read_bytes()[:200_000], b"<VRTDataset/>"):
        path.write_bytes(content)
        with pytest.raises(CitytwinError, match=r"d\.tif cannot be read as a raster"):
            street.load("flood", path)


def test_the_demos_flood_map_agrees_with_its_water_level(town):
    query = f"""SELECT count(*) FILTER (map.depth IS NULL), count(*) FILTER (map.depth = 0),
            count(*) FILTER (map.no_dry_floor), median(abs(map.depth - level.depth))
        FROM building_flood AS map JOIN dry_floors({LEVEL}) AS level USING (building_id)"""
    *counts, difference = rows(town, query)[0]
    assert min(counts) > 20 and difference < 0.3
    assert set(column(town, "SELECT status FROM census_population")) == {"whole"}


def test_neighbourhoods_keep_their_totals_unless_they_are_partly_loaded(twin, tmp_path):
    areas = {  # west edge, width, residents, houses
        "district": (0, 400, 20, 0),
        "inner": (0, 100, 10, 5),
        "withheld": (100, 100, None, 5),
        "farmland": (2000, 900, 11, 5),
        "cut": (4000, 400, 40, 5),
        "works": (6000, 100, 7, 5),
        "far": (8000, 100, 9, 0),
    }
    houses = [(n, x + 20 * i) for n, (x, _, _, count) in areas.items() for i in range(count)]
    footprints = write_footprints(
        tmp_path / "b.parquet",
        [box(x + 5, 5) for _, x in houses],
        floors=[2] * len(houses),
        use=["industrial" if name == "works" else "house" for name, _ in houses],
    )
    shapes = [box(x, 0, width, 20) for x, width, _, _ in areas.values()]
    counts = [area[2] for area in areas.values()]
    twin.load("buildings", footprints)
    twin.load(
        "census",
        write_footprints(tmp_path / "c.parquet", shapes, id=list(areas), population=counts),
    )
    twin.build("floors")
    query = """SELECT census_id, status, round(housed, 6), round(unplaced, 6)
        FROM census_population LEFT JOIN
        (SELECT census_id, sum(residents) AS housed FROM building_population GROUP BY 1)
        USING (census_id) ORDER BY 1"""
    assert rows(twin, query) == [
        ("cut", "partly loaded", 10, 30),  # two a house, as in the inner one
        ("district", "whole", 10, 0),
        ("far", "not loaded", None, 9),
        ("farmland", "whole", 11, 0),
        ("inner", "whole", 10, 0),
        ("withheld", "no count", None, None),
        ("works", "no homes", 0, 7),
    ]
