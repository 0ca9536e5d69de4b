"""Real city models and BAG extracts."""

import numpy as np
import pandas as pd
import pytest
import shapely

from warehouse.readers.bag import read_bag_buildings, read_bag_units
from warehouse.readers.citygml import read_citygml
from warehouse.readers.cityjson import read_cityjson
from warehouse.readers.formats import is_bag, is_citygml, is_cityjson


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("3dbag_b2.city.jsonl", 2),
        ("3dbag_v210908_fd2cee53_5907_subset.json", 443),
        ("delft_subset.city.jsonl", 10),
        ("limburg.city.json", 840),
        ("nextbk_2b.city.json", 2),
    ],
)
def test_every_3dbag_building_has_a_footprint_a_solid_and_a_height(samples, name, count):
    path = samples / "buildings/3dbag" / name
    assert is_cityjson(path)
    rows = read_cityjson(path)
    assert len(rows.table) == count and not rows.problems and rows.crs.to_epsg() == 7415
    assert shapely.is_valid(shapely.from_wkb(rows.wkb)).all()
    faces = shapely.get_num_geometries(shapely.from_wkb(rows.solids))
    assert faces.tolist() == [len(letters) for letters in rows.surfaces]
    assert rows.table["height"].null_count == rows.table["roof_shape"].null_count == 0


def test_limburgs_footprints_have_the_publishers_areas(samples):
    rows = read_cityjson(samples / "buildings/3dbag/limburg.city.json")
    ratio = shapely.area(shapely.from_wkb(rows.wkb)) / rows.table["b3_opp_grond"].to_numpy()
    # For a building of two parts, the publisher gives the area of one.
    is_single = np.array([letters.count("G") == 1 for letters in rows.surfaces])
    assert is_single.sum() == 838 and np.abs(ratio[is_single] - 1).max() < 0.001


def test_osakas_mesh_agrees_with_its_table(samples):
    path = samples / "buildings/osaka/52350466_bldg_6697_op.gml"
    assert is_citygml(path)
    rows = read_citygml(path)
    ours = rows.table.to_pandas()
    table = pd.read_parquet(path.with_name("buildings.parquet")).set_index("gml_id").loc[ours["id"]]
    assert len(ours) == 382 and not rows.problems
    np.testing.assert_allclose(ours["height"], table["lod1_height"], atol=0.002)
    np.testing.assert_array_equal(ours["floors"], table["storeys"])
    assert shapely.box(135.5, 34.7, 135.6, 34.8).contains(shapely.from_wkb(rows.wkb)).all()


def test_every_version_in_the_bag_extract_is_read_or_counted(samples):
    folder = samples / "buildings/bag"
    assert all(map(is_bag, folder.iterdir()))
    rows = read_bag_buildings(folder / "0221PND15092020.zip")
    assert len(rows.table["id"].unique()) == len(rows.table) == 13_098 - 5301 - 389 - 168 - 12 - 1
    assert "5,301 historic, 389 demolished, 168 not yet built, 12 never built" in rows.notes[0]
    assert len(read_bag_buildings(folder / "0221PND15092020-000001.xml").table) == 2
    assert len(read_bag_units(folder / "0221VBO15092020-000001.xml").table) == 2
