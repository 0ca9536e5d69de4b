"""Real scans."""

import geopandas as gpd
import laspy
import numpy as np
import pytest
import shapely

import citytwin
from citytwin import CitytwinError
from tests.files import column, rows


def test_delft_heights_match_a_plain_computation(twin, samples):
    folder = samples / "buildings/delft"
    twin.load("buildings", folder / "bgt_pand.sqlite", map={"id": "lokaalid"})
    twin.load("points", folder / "*.laz", crs="EPSG:28992")
    twin.build("floors")
    found = twin.sql("FROM building_features WHERE height_p70 IS NOT NULL").set_index("building_id")
    assert len(found) == 160

    tiles = [laspy.read(path) for path in folder.glob("*.laz")]
    x, y, z, classes = (
        np.concatenate([np.asarray(t[k]) for t in tiles]) for k in ("x", "y", "z", "classification")
    )
    roof, ground = ((x[classes == k], y[classes == k], z[classes == k]) for k in (6, 2))
    roof_gaps, ground_gaps = [], []
    for building, shape in gpd.read_file(folder / "bgt_pand.sqlite")[
        ["lokaalid", "geometry"]
    ].values:
        ours = found.loc[building]
        p70 = np.percentile(roof[2][shapely.contains_xy(shape, *roof[:2])], 70)
        roof_gaps.append(ours["ground_z"] + ours["height_p70"] - p70)
        ground_gaps.append(
            ours["ground_z"]
            - np.median(ground[2][shapely.contains_xy(shape.buffer(3), *ground[:2])])
        )
    assert np.abs(roof_gaps).max() < 0.05
    assert np.abs(ground_gaps).max() < 0.3


def test_amsterdam_names_its_empty_file_and_measures_only_under_the_scan(twin, samples):
    folder = samples / "buildings/amsterdam"
    twin.load("buildings", folder / "pandactueelbestaand.gpkg")
    with pytest.raises(CitytwinError, match=r"unit_25gn1_13\.laz is empty"):
        twin.load("points", folder, crs=28992)
    twin.load("points", [path for path in folder.glob("*.laz") if path.stat().st_size], crs=28992)
    assert column(twin, "SELECT count(*) FROM sources WHERE row_count = 0") == [3]
    twin.build("floors")
    outside, under = rows(
        twin,
        """
        SELECT count(*), count(height_p70), count(floor_predictions.floors)
        FROM buildings JOIN building_features USING (building_id)
        JOIN floor_predictions USING (building_id)
        GROUP BY ST_Intersects(geom, (
            SELECT ST_Union_Agg(ST_MakeEnvelope(xmin, ymin, xmax, ymax)) FROM sources))
        ORDER BY 2""",
    )
    assert outside[0] > 800 and outside[1:] == (0, 0)
    assert under[1] == under[2] > 0.9 * under[0]


def test_every_las_sample_loads_whole(tmp_path, samples):
    paths = sorted((samples / "points/formats").glob("*/*.la[sz]"))
    assert len(paths) > 20
    for number, path in enumerate(paths):
        twin = citytwin.open(tmp_path / f"{number}.duckdb")
        twin.load("points", path, crs="local")
        with laspy.open(path) as reader:
            assert column(twin, "SELECT count(*) FROM points") == [reader.header.point_count]


def test_a_unit_that_contradicts_the_system_is_not_trusted(twin, samples):
    with pytest.raises(CitytwinError, match=r"says that its unit is 0\.3048 m"):
        twin.load("points", samples / "points/formats/pdal/mvk-thin.las")
