"""Given footprints and points, expect features."""

import re

import pandas as pd
import pytest
from shapely.affinity import rotate, translate

from citytwin import CitytwinError, Twin
from tests.files import X, Y, box, column, rows, scene, write_footprints, write_scan
from transforms import cells
from transforms.buildings import scan_heights
from transforms.step import start_build
from warehouse.connection import transaction
from warehouse.messages import no_progress
from warehouse.sql import sql_file

ROW, PAIR = [box(0), box(10), box(20)], [box(0, 50), box(10, 50)]
# Each case is moved a kilometre north of the one before, so that one build serves them all.
CASES = {
    "scanned": ([box(), box(500)], {"height": [50, 4]}),
    "house": ([box(0, 0, 10, 6), box(50)], {"height": [5, None]}),
    "rings": ([box().segmentize(1), box(20, 0, 30, 30) - box(30, 10), box(60) | box(80)], {}),
    "apart": ([box(), box(10.09), box(20.2), box(100), box(300)], {}),
    "types": (
        [*ROW, *PAIR, box(0, 300), box(10, 300, 3, 3), box(0, 500)],
        {"units": [1] * 6 + [0, 12]},
    ),
    "turned": ([rotate(box(0, 0, 12, 5), 30, (X, Y))], {}),
    "in line": ([box(0, 0, 5, 30) | box(0, 20, 30, 10), box(20)], {}),
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("features")
    twin = Twin(folder / "features.duckdb")
    table = pd.concat(
        pd.DataFrame(
            columns | {"shapes": [translate(shape, 0, 1000 * place) for shape in shapes]}
        ).assign(id=[f"{name} {i}" for i in range(len(shapes))])
        for place, (name, (shapes, columns)) in enumerate(CASES.items())
    )
    altitudes = {
        "HAUTEUR": [6.0],
        "Z_MIN_SOL": [600.0],
        "Z_MIN_TOIT": [606.0],
        "Z_MAX_TOIT": [609.0],
    }
    twin.load(
        "buildings",
        write_footprints(folder / "a.parquet", **table.to_dict("list")),
        write_footprints(folder / "b.parquet", [box(0, -1000)], id=["altitudes"], **altitudes),
    )
    x, y, z, classes = scene({box(0, 0, 6): 8.0, box(6, 0, 4): 12.0}, reach=(-10, 20))
    for name, part in (("west.laz", x < X + 6), ("east.laz", x >= X + 6)):
        twin.load("points", write_scan(folder / name, x[part], y[part], z[part], classes[part]))
    twin.build("floors")
    return twin


def features(twin, case, select, table="building_features"):
    where = f"WHERE building_id LIKE '{case}%' ORDER BY building_id"
    return rows(twin, f"SELECT {select} FROM {table} {where}")


def test_a_10_by_6_house_5_m_high_has_volume_300(cases):
    select = (
        "area, perimeter, roof_area_lod1, wall_area_lod1, volume_lod1, volume_lod2, height_source"
    )
    assert features(cases, "house", select) == [
        (60, 32, 60, 160, 300, None, "columns"),
        (100, 40, None, None, None, None, None),
    ]


def test_vertices_are_true_corners_of_every_ring(cases):
    assert features(cases, "rings", "vertex_count, area") == [(4, 100), (8, 800), (8, 200)]


def test_neighbours_are_within_100_m_and_adjacent_ones_within_10_cm(cases):
    found = features(cases, "apart", "neighbour_count, adjacent_count")
    assert found == [(3, 1), (3, 1), (3, 0), (3, 0), (0, 0)]


def test_building_type_follows_adjacency_and_units_and_ignores_sheds(cases):
    kinds, neighbours = zip(
        *features(cases, "types", "building_type, neighbour_count"), strict=True
    )
    assert kinds[:6] == ("terraced",) * 3 + ("semi-detached",) * 2 + ("detached",)
    assert (neighbours[5], neighbours[6], kinds[7]) == (0, 1, "apartments")


def test_a_turned_rectangle_has_its_own_width_and_length(cases):
    assert features(cases, "turned", "width, length, convexity", "floor_context") == [(5, 12, 1)]


def test_walls_on_one_line_do_not_make_buildings_touch(cases):
    assert features(cases, "in line", "adjacent_count") == [(0,), (0,)]
    pair = "buildings WHERE building_id LIKE 'in line%'"
    assert column(cases, f"SELECT ST_Distance(first(geom), last(geom)) FROM {pair}") == [10]


def test_altitudes_become_heights_above_the_ground(cases):
    select = "ground_z, height_min, height_p50, height_p70, height_max"
    assert features(cases, "altitudes", select) == [(600, 6, None, 6, 9)]


def test_points_beat_columns_across_a_tile_border_and_columns_serve_outside(cases):
    select = "height_p50, height_p70, point_count, coverage, height_source"
    assert features(cases, "scanned", select) == [
        (6, 10, 1600, 1, "points"),
        (None, 4, None, None, "columns"),
    ]


def test_footprint_joins_use_the_spatial_index(town):
    plan = rows(town, "EXPLAIN " + sql_file("transforms.buildings", "outline_measures"))[0][1]
    assert len(re.findall("SPATIAL_JOIN", plan)) == 1
    assert not re.search("NESTED_LOOP|BLOCKWISE|CROSS_PRODUCT", plan)


def test_heights_do_not_depend_on_the_size_of_the_cells(town, monkeypatch):
    query = "FROM scan_heights ORDER BY building_id"
    before = rows(town, query)
    monkeypatch.setattr(cells, "CELL_POINTS", 100_000)
    with transaction(town.path) as con, start_build(con, no_progress) as build:
        scan_heights.run(build)
        assert not any("Reused" in note for note in build.notes)
    assert rows(town, query) == before


def test_a_scan_that_gives_no_heights_says_why(twin, tmp_path):
    x, y, z, classes = scene({box(): 8.0}, reach=(-5, 15))
    twin.load("points", write_scan(tmp_path / "a.laz", x + 5000, y, z, classes))
    twin.load("buildings", write_footprints(tmp_path / "a.parquet", 1))
    assert "No footprint lies under" in str(twin.build("floors"))
    assert column(twin, "SELECT height_p70 FROM building_features") == [None]


def test_a_scan_in_undeclared_feet_stops_the_build_until_its_unit_is_given(twin, tmp_path):
    houses = [box(8 * (i % 5), 8 * (i // 5), 5, 5) for i in range(20)]
    x, y, z, classes = scene(dict.fromkeys(houses, 11), reach=(-5, 45))
    twin.load("buildings", write_footprints(tmp_path / "a.gpkg", houses, floors=[3] * 20))
    twin.load("points", scan := write_scan(tmp_path / "a.las", x, y, z / 0.3048, classes))
    with pytest.raises(CitytwinError, match=r"a\.las, give 9\.8 m for each recorded floor"):
        twin.build("floors")
    twin.load("points", scan, height_unit="ft")
    twin.build("floors")
    assert twin.sql("FROM building_features")["height_p70"].round(2).eq(9).all()
