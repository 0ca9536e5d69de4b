"""Loading scans."""

import datetime
import shutil

import numpy as np
import pytest

from citytwin import CitytwinError
from tests.files import X, Y, column, rows, scene, write_scan
from warehouse.connection import connect_read_only
from warehouse.points import points_in
from warehouse.readers import las

STORED = "SELECT x::DOUBLE, y::DOUBLE, z::DOUBLE, classification FROM points ORDER BY ALL"


@pytest.mark.parametrize("name", ["a.las", "a.LAZ"])
def test_every_point_is_stored_to_the_millimetre_across_chunks(twin, tmp_path, monkeypatch, name):
    monkeypatch.setattr(las, "CHUNK_POINTS", 7)
    points = [(X + i + 0.001, Y + 0.999, -1.234, i % 7) for i in range(20)]
    write_scan(tmp_path / name, *zip(*points, strict=True))
    twin.load("points", tmp_path)
    assert rows(twin, STORED) == points


def test_a_box_holds_its_points_less_the_withheld(twin, tmp_path):
    path = write_scan(
        tmp_path / "a.laz",
        [X, X + 1, X + 2, X + 9],
        [Y] * 4,
        [1, 2, 3, 4],
        [2] * 4,
        withheld=[0, 1, 0, 0],
    )
    twin.load("points", path)
    with connect_read_only(twin.path) as con:
        assert sorted(points_in(con, (X, Y, X + 2, Y + 1)).read()["z"]) == [1, 3]


def test_a_tile_loaded_again_or_from_a_copy_is_stored_once(twin, tmp_path):
    path = write_scan(tmp_path / "a.laz", [X], [Y], [1], [2])
    for each in (path, path, shutil.copy(path, tmp_path / "copy.laz")):
        twin.load("points", each)
    assert twin.status().loaded["points"] == (1, 1)
    assert len(rows(twin, STORED)) == 1


@pytest.mark.parametrize(
    ("crs", "options", "z"),
    [
        ("EPSG:2263", {}, 30.48),
        ("EPSG:2263", {"height_unit": "m"}, 100),
        ("EPSG:2263+5703", {}, 100),
        ("EPSG:32118+6360", {}, 30.48),
    ],
)
def test_z_becomes_metres_whatever_the_units(twin, tmp_path, crs, options, z):
    twin.load(
        "points", write_scan(tmp_path / "a.las", [300_000], [100_000], [100], [2], crs), **options
    )
    assert column(twin, "SELECT z::DOUBLE FROM points") == [z]


@pytest.mark.parametrize("name", ["b.las", "b.laz"])
def test_a_truncated_tile_is_named_and_nothing_is_loaded(twin, tmp_path, name):
    twin.load("points", write_scan(tmp_path / "first.laz", [X], [Y], [1], [2]))
    good, bad = (write_scan(tmp_path / each, *scene({})) for each in ("a.laz", name))
    bad.write_bytes(bad.read_bytes()[:-3000])
    with pytest.raises(CitytwinError, match=name):
        twin.load("points", good, bad)
    assert len(rows(twin, STORED)) == 1


def test_a_tile_without_a_system_needs_crs(twin, tmp_path):
    with pytest.raises(CitytwinError, match=r"a\.laz has no coordinate system.*--crs"):
        twin.load("points", write_scan(tmp_path / "a.laz", [X], [Y], [1], [2], crs=None))


def test_the_date_is_given_or_from_absolute_gps_time_or_unknown(twin, town, tmp_path):
    dates = "SELECT DISTINCT scan_date FROM sources WHERE kind = 'points'"
    assert column(town, dates) == [datetime.date(2022, 2, 27)]
    path = write_scan(tmp_path / "a.laz", [X], [Y], [1], [2], gps_time=np.array([5000.0]))
    twin.load("points", path)
    assert column(twin, dates) == [None]
    twin.load("points", path, date="2021-03-01")
    assert column(twin, dates) == [datetime.date(2021, 3, 1)]


def test_surveys_of_different_years_are_not_pooled(twin, tmp_path):
    old, new = (
        write_scan(tmp_path / f"{z}.laz", [X, X + 9], [Y, Y + 9], [z, z], [2, 2]) for z in (4, 16)
    )
    twin.load("points", old, date="2015-01-01")
    with pytest.raises(CitytwinError, match="--replace"):
        twin.load("points", new, date="2023-01-01")
    assert "are pooled" in str(twin.load("points", new, date="2015-01-02"))
