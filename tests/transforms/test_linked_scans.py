"""Linked scans give what stored ones give, and a build redoes only the cells that changed."""

import os
import pickle
import shutil
import struct
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import citytwin
from citytwin import CitytwinError, freshness
from citytwin.build import run_steps
from citytwin.steps import WRITER, leading_to
from tests.files import X, Y, box, column, rows, write_footprints, write_scan
from tests.streets import street
from transforms import cells, decoding
from warehouse.connection import connect_read_only, transaction
from warehouse.links import Run
from warehouse.messages import no_progress
from warehouse.points import points_in
from warehouse.readers import las_runs

STEPS = leading_to(WRITER["scan_heights"], WRITER["object_shapes"])
RESULTS = (
    "FROM scan_heights",
    "SELECT * REPLACE (geom::VARCHAR AS geom) FROM object_shapes",
    "SELECT count(*), sum(hash(p)) FROM object_points AS p",
    """SELECT count(*), sum(hash(x, y, z, classification, parse_filename(path)))
    FROM filtered_points LEFT JOIN sources USING (source_id)""",
)
PLACES = {"a": 0, "b": 40, "c": 400, "d": 800}  # a and b adjoin; b and c have no ground class


def write_tile(folder, name, house=6.0):
    points = street((8, 8, 10, 10, house), (25, 25, 4, 2, 1.5), spacing=0.4, side=40)
    classes = np.where(points["z"] > 12, 6, points["classification"]) * (name in "ad")
    x, y = X + PLACES[name] + points["x"], Y + points["y"]
    path = folder / f"{name}.{'las' if name == 'b' else 'laz'}"
    return write_scan(path, x, y, points["z"], classes, withheld=np.arange(len(x)) % 97 == 0)


def write_houses(folder, width=10):
    houses = [box(x + 8, 8, width if name == "d" else 10) for name, x in PLACES.items()]
    return write_footprints(folder / "houses.parquet", houses)


def build(twin, force=False):
    """The notes, without what they say of reuse, and the reused cells of each step."""
    with transaction(twin.path) as con:
        lines = run_steps(con, STEPS, no_progress, force=force).lines
    reused, step = {}, None
    for line in lines:
        if line.startswith("  Reused"):
            reused[step] = line.strip()
        step = step if line.startswith(" ") else line.partition(":")[0]
    return [line for line in lines if "Reused" not in line], reused


def results(twin):
    with connect_read_only(twin.path) as con:
        return [con.execute(query).fetchall() for query in RESULTS]


def points_of(twin, reach=(X - 1, Y - 1, X + 900, Y + 900)):
    with connect_read_only(twin.path) as con:
        found = points_in(con, reach).read()
    table = np.array([found[name] for name in sorted(found)])
    return table[:, np.lexsort(table)].tobytes()


@pytest.fixture(scope="module", autouse=True)
def small_cells_and_runs():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cells, "CELL_POINTS", 12_000)
        patch.setattr(las_runs, "CHUNK_POINTS", 3_000)
        yield


@pytest.fixture(scope="module")
def houses(tmp_path_factory):
    folder = tmp_path_factory.mktemp("houses")
    citytwin.open(folder / "houses.duckdb").load("buildings", write_houses(folder))
    return folder / "houses.duckdb"


@pytest.fixture
def twin(houses, tmp_path):
    """With the houses loaded."""
    return citytwin.open(shutil.copy(houses, tmp_path))


@pytest.fixture(scope="module")
def stored(tmp_path_factory, houses, small_cells_and_runs):
    """A build from nothing: the tiles, the warehouse, and what it said."""
    folder = tmp_path_factory.mktemp("stored")
    tiles = [write_tile(folder, name) for name in PLACES]
    twin = citytwin.open(shutil.copy(houses, folder))
    twin.load("points", tiles)
    said, _ = build(twin)
    assert column(twin, "SELECT round(height_p70, 3) FROM scan_heights") == [6] * 4
    assert column(twin, "SELECT height FROM object_shapes") == [1.5] * 4
    return tiles, twin, said


def test_linked_and_stored_scans_mix_and_each_run_is_decoded_once(
    twin, tmp_path, stored, monkeypatch
):
    tiles, expected, said = stored
    twin.load("points", tiles[:3], link=True)
    twin.load("points", tiles[3])
    decoded, decode, submit = Counter(), Run.decode, ThreadPoolExecutor.submit
    monkeypatch.setattr(Run, "decode", lambda run: decoded.update([run]) or decode(run))
    monkeypatch.setattr(  # as a cluster would
        ThreadPoolExecutor,
        "submit",
        lambda to, *task: submit(to, *pickle.loads(pickle.dumps(task))),
    )
    assert build(twin)[0] == said
    assert list(decoded.values()) == [1] * 6
    assert results(twin) == results(expected)
    assert points_of(twin) == points_of(expected)
    assert column(twin, "SELECT count(*) FROM points") == [10_000]
    assert not list(tmp_path.glob("*.decoded"))


def test_changes_are_built_only_where_they_lie_and_equal_a_build_from_nothing(
    twin, tmp_path, stored
):
    tiles, expected, said = stored
    twin.load("buildings", write_houses(tmp_path, width=5), replace=True)
    twin.load("points", write_tile(tmp_path, "a", house=9), tiles[1:])
    build(twin)
    twin.load("points", tiles[1:], replace=True)  # without a, which lent b its ground
    assert build(twin)[1]["filtered_points"].startswith("Reused 1 of")
    assert column(twin, "SELECT building_id FROM scan_heights WHERE height_p70 > 0") == [
        "b1",
        "b2",
        "b3",
    ]
    twin.load("points", tiles[0])  # which renumbers every object
    assert build(twin)[1]["object_shapes"] == "Reused 1 of 7 map cells."
    twin.load("buildings", write_houses(tmp_path))
    lines, reused = build(twin)
    assert reused["object_shapes"] == "Reused 6 of 7 map cells." and "scan_heights" in reused
    assert lines[1:] == said[2:] and results(twin) == results(expected)

    twin.load("points", write_tile(tmp_path, "d", house=9), tiles[:3], replace=True)
    assert len(build(twin)[1]) == 3
    assert column(twin, "SELECT round(height_p70, 3) FROM scan_heights") == [6, 6, 6, 9]


def test_a_false_header_loses_no_point_and_force_and_new_code_decode_anew(
    twin, tmp_path, monkeypatch
):
    path = write_tile(tmp_path, "a")
    with path.open("r+b") as file:
        file.seek(179)  # its extent
        file.write(struct.pack("<4d", X + 1, X, Y + 1, Y))
    twin.load("points", path, link=True)
    decoded, decode = [], Run.decode
    monkeypatch.setattr(Run, "decode", lambda run: decoded.append(run) or decode(run))
    monkeypatch.setattr(decoding, "KEPT_BYTES", 0)
    with transaction(twin.path) as con:
        run_steps(con, STEPS, no_progress)
        assert len(decoded) == 3  # survey, heights, objects
        run_steps(con, STEPS, no_progress, force=True)
        assert len(decoded) == 5
        monkeypatch.setattr(freshness, "code_digest", lambda: "newer")
        run_steps(con, STEPS, no_progress)
        assert len(decoded) == 7
    assert column(twin, "SELECT round(height_p70, 3) FROM scan_heights") == [6]
    assert column(twin, "SELECT xmax FROM sources WHERE kind = 'points'") == [X + 39.8]


def test_a_moved_or_changed_file_is_named_and_linking_it_again_mends_it(twin, tmp_path):
    path = write_tile(tmp_path, "a")
    twin.load("points", path, link=True)
    build(twin)
    before = points_of(twin)
    os.utime(path, (0, 0))
    assert points_of(twin) == before

    moved = path.rename(tmp_path / "moved.laz")
    for use in (build, points_of):
        with pytest.raises(CitytwinError, match=r"a\.laz is no longer there.*--link"):
            use(twin)
    twin.load("points", moved, link=True)
    assert points_of(twin) == before
    assert len(build(twin)[1]) == 2

    content = bytearray(moved.read_bytes())
    content[-100] ^= 1
    moved.write_bytes(content)
    for use in (build, points_of):
        with pytest.raises(CitytwinError, match=r"moved\.laz has changed.*Link it again"):
            use(twin)


@pytest.mark.parametrize("crs", ["EPSG:28992", "EPSG:2263"])
def test_any_box_holds_the_same_points_linked_as_stored(tmp_path, crs):
    random = np.random.default_rng(0)
    x, y, z = random.uniform(0, 300, (3, 110_000))  # three LAZ chunks; 2263 is in feet
    x[0] += 30_000
    path = write_scan(tmp_path / "a.laz", X + x, Y + y, z, z % 7, crs, withheld=z < 9)
    twin, linked = (citytwin.open(tmp_path / f"{name}.duckdb") for name in ("stored", "linked"))
    twin.load("points", path)
    linked.load("points", path, link=True)
    for west, south in rows(twin, "SELECT x::DOUBLE, y::DOUBLE FROM points WHERE z > 9 LIMIT 2"):
        reach = (west, south - 40.0004, west + 20, south)
        assert points_of(linked, reach) == points_of(twin, reach) != b""


def test_what_cannot_be_linked_is_refused(twin, tmp_path):
    with pytest.raises(CitytwinError, match="--link is for points"):
        twin.load("buildings", write_houses(tmp_path), link=True)
    (tmp_path / "a.xyz").write_text("1 2 3\n")
    with pytest.raises(CitytwinError, match=r"a\.xyz without --link"):
        twin.load("points", tmp_path / "a.xyz", link=True)
    path = write_tile(tmp_path, "a")
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(CitytwinError, match=r"a\.laz cannot be read"):
        twin.load("points", path, link=True)
