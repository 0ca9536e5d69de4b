"""Real point files and meshes. Counts and extents in the files' own units are PDAL's."""

import pytest

from citytwin import CitytwinError
from tests.files import rows

FOOT = 0.3048
EXTENT = """SELECT count(*), (max(x) - min(x))::DOUBLE, (max(y) - min(y))::DOUBLE,
    (max(z) - min(z))::DOUBLE FROM points"""
SCALES = {"suv": 0.06, "hatchback": "in", "ambulance": "in", "Hybrid": "cm", "bus": "cm"}


@pytest.mark.parametrize(
    ("name", "count", "extent"),
    [
        ("autzen.pts", 10, (23.56, 376.4, 84.22)),
        ("data.xyz", 400, (1140, 1140, 181)),
        ("utm17_1.txt", 10, (4.35, 1.98, 0.18)),
        ("utm17_2.txt", 10, (4.35, 1.98, 0.18)),
        ("simple_binary.ply", 3, (2, 1, 0)),
        ("simple_text.ply", 3, (2, 1, 0)),
        ("warsaw_small.las", 3000, (33.49, 32.77, 19.85)),
        ("autzen-bmx-2023.las", 687, (34.81, 41.86, 15.49 * FOOT)),
        ("mvk-thin.las", 6280, (4992.16 * FOOT, 4998.6 * FOOT, 132.94 * FOOT)),
        # The same points as simple.laz, which PDAL can read.
        ("simple-laszip-compressor-version-1.2r0.laz", 1065, (3362.7, 4635.73, 179.79)),
    ],
)
def test_a_point_file_has_its_count_and_its_extent_in_metres(twin, samples, name, count, extent):
    twin.load("points", samples / "points/formats/pdal" / name, crs="local")
    assert rows(twin, EXTENT)[0] == pytest.approx((count, *extent), abs=0.005)


def test_a_system_without_a_code_is_named_as_the_cause(twin, samples):
    with pytest.raises(CitytwinError, match="without an EPSG code"):
        twin.load("points", samples / "points/formats/pdal/lots_of_vlr.las")


def test_the_vehicles_are_refused_without_a_scale_and_upright_with_one(twin, samples):
    for name, scale in SCALES.items():
        path = samples / f"cad/{name}.obj"
        with pytest.raises(CitytwinError, match="--scale"):
            twin.load("cad", path)
        assert "--up z" in str(twin.load("cad", path, scale=scale, up="y"))
        assert "--up" not in str(twin.load("cad", path, scale=scale))
    sizes = rows(twin, "SELECT length, height FROM cad_models")
    assert len(sizes) == 5
    assert all(3.5 < length < 13 and 1.4 < height < 4 for length, height in sizes)
