"""From a scan to groups and CAD matches."""

import shutil

import numpy as np
import pytest
import shapely
from scipy.spatial import KDTree

import citytwin
from citytwin import CitytwinError
from citytwin.demo.pilot import write_pilot
from tests.files import box, column, rows, scene, write_scan
from transforms.objects import clouds, object_distances, object_matches
from transforms.step import start_build
from warehouse.connection import connect_read_only, transaction
from warehouse.messages import no_progress

GROUPS = "SELECT list(object_id ORDER BY object_id) AS ids FROM {} GROUP BY group_id ORDER BY ids"


def built_pilot(folder, seed):
    truth = write_pilot(folder, seed)
    twin = citytwin.open(folder / "pilot.duckdb")
    twin.load("points", folder / "car_park.laz")
    twin.load("cad", folder / "cars", attributes=folder / "cars.csv")
    twin.build("objects", threshold="10cm")
    return twin, truth


def forget(twin, step):
    """The next build runs it again. --force would also find the ground and the objects anew."""
    with transaction(twin.path) as con:
        con.execute("DELETE FROM built_steps WHERE step = ?", [f"objects.{step}"])


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return built_pilot(tmp_path_factory.mktemp("pilot"), 1)


@pytest.fixture
def pilot(first, tmp_path):
    return citytwin.open(shutil.copy(first[0].path, tmp_path))


@pytest.mark.parametrize("seed", [1, 2])
def test_the_pilot_gives_twelve_cars_in_three_groups_with_their_models(first, tmp_path, seed):
    twin, truth = first if seed == 1 else built_pilot(tmp_path, seed)
    found = twin.sql("""
        SELECT *, ST_X(ST_Centroid(objects.geom)) AS east, ST_Y(ST_Centroid(objects.geom)) AS north
        FROM objects JOIN object_matches USING (object_id)
    """)
    found = found.rename(columns=lambda name: name.removeprefix("origin_"))
    assert len(found) == 12
    truth = truth.iloc[KDTree(truth[["x", "y"]]).query(found[["x", "y"]])[1]].reset_index()
    assert truth["index"].is_unique
    measured = found[["east", "north", "length"]].to_numpy()
    assert np.abs(measured - truth[["x", "y", "length"]].to_numpy()).max() < 0.25
    assert (
        found["group_id"].tolist() == truth["kind"].map({"short": 1, "tall": 2, "suv": 3}).tolist()
    )
    assert np.abs((found["heading"] - truth["heading"] + 180) % 360 - 180).max() < 5
    listed = truth["model"].notna()
    assert (found["model"] == truth["model"])[listed].all() and found["matched"][listed].all()
    assert np.abs(found[["x", "y", "z"]] - truth[["x", "y", "z"]])[listed].max().max() < 0.1
    assert not found["matched"][truth["kind"] == "suv"].any()


def test_pruned_matching_equals_the_full_comparison(pilot, monkeypatch):
    pruned = rows(pilot, "FROM object_matches")
    monkeypatch.setattr("ml.objects.matching.lower_bounds", lambda _, a, others: 0.0 * others)
    forget(pilot, "object_matches")
    assert "240 of 240" in repr(pilot.build("objects", threshold=0.1))
    assert rows(pilot, "FROM object_matches") == pruned


def test_the_stored_transform_lays_b_on_a_at_the_stored_rmse(pilot):
    a, b, rmse, transform = rows(pilot, "FROM object_distances ORDER BY rmse DESC")[0]
    points = "SELECT x::DOUBLE, y::DOUBLE, z::DOUBLE FROM object_points WHERE object_id = {}"
    fixed, moved = (np.array(rows(pilot, points.format(each))) for each in (a, b))
    moved = np.column_stack([moved, np.ones(len(moved))]) @ np.reshape(transform, (3, 4)).T
    gaps = KDTree(fixed).query(moved)[0], KDTree(moved).query(fixed)[0]
    assert min(abs(np.sqrt(np.mean(each**2)) - rmse) for each in gaps) < 1e-4


def test_each_group_has_one_exemplar_and_subgroups_of_its_own(pilot):
    assert column(pilot, "SELECT count_if(is_exemplar) FROM objects GROUP BY group_id") == [1] * 3
    assert column(pilot, "SELECT size FROM object_groups") == [8, 3, 1]
    assert column(pilot, "SELECT max(largest_rmse) FROM object_groups")[0] <= 0.1
    shared = "SELECT 1 FROM objects GROUP BY subgroup_id HAVING count(DISTINCT group_id) > 1"
    assert not rows(pilot, shared)


def test_a_lower_cut_compares_nothing_and_equals_the_cut_in_sql(pilot, monkeypatch):
    in_sql = rows(pilot, GROUPS.format("object_groups_at(0.06)"))
    monkeypatch.setattr(object_distances, "_compare", None)
    monkeypatch.setattr(object_matches, "_match_all", None)
    pilot.build("objects", threshold=0.06)
    assert rows(pilot, GROUPS.format("objects")) == in_sql and len(in_sql) > 3
    assert not rows(pilot, "FROM object_matches WHERE matched <> (rmse <= 0.06)")


def test_a_cut_above_the_ceiling_computes_the_missing_pairs(pilot):
    [largest] = column(pilot, "SELECT max(rmse) FROM object_distances")
    cuts = {0.25: 0.25, "60%": 0.6 * largest}
    expected = {k: rows(pilot, GROUPS.format(f"object_groups_at({m})")) for k, m in cuts.items()}
    nearest = rows(pilot, "SELECT most_similar_id, most_similar_rmse FROM objects")
    whole = {}
    for threshold in cuts:
        pilot.build("objects", threshold=threshold)
        whole[threshold] = rows(pilot, "FROM objects")
    forget(pilot, "object_distances")
    pilot.build("objects", threshold=0.01, ceiling=0.01)
    assert column(pilot, "SELECT count(*) FROM object_distances")[0] < 66
    with pytest.raises(CitytwinError, match=r"--ceiling 0\.25"):
        rows(pilot, "FROM object_groups_at(0.25)")
    for threshold, groups in expected.items():
        pilot.build("objects", threshold=threshold, ceiling=0.01)
        assert rows(pilot, GROUPS.format("objects")) == groups
        assert rows(pilot, "SELECT most_similar_id, most_similar_rmse FROM objects") == nearest
        assert rows(pilot, "FROM objects") == whole[threshold]


def test_an_object_too_large_to_register_is_thinned(pilot, monkeypatch):
    monkeypatch.setattr(clouds, "MOST_POINTS", 100)
    with connect_read_only(pilot.path) as con, start_build(con, no_progress) as build:
        sizes = [len(cloud) for cloud in clouds.read_clouds(build)]
    assert len(sizes) == 12 and 90 < min(sizes) <= max(sizes) <= 100


@pytest.mark.parametrize("threshold", ["-1", "10", "ten", "120%", "nan"])
def test_an_unclear_threshold_is_refused(pilot, threshold):
    with pytest.raises(CitytwinError, match="--threshold"):
        pilot.build("objects", threshold=threshold)


def test_a_large_scene_is_grouped_only_when_asked(pilot, monkeypatch):
    monkeypatch.setattr(object_distances, "UNASKED_UP_TO", 5)
    forget(pilot, "object_distances")
    assert "objects takes a while" in repr(pilot.build())
    assert column(pilot, "SELECT group_id FROM objects") == [None] * 12
    pilot.build("objects")
    pilot.build()
    assert None not in column(pilot, "SELECT group_id FROM objects")


def test_dissimilarity_in_sql_is_the_stored_one(pilot):
    query = """
        WITH clouds AS (
            SELECT object_id, list([x, y, z]) AS lists, list({'x': x, 'y': y, 'z': z}) AS structs
            FROM object_points GROUP BY ALL
        )
        SELECT max(abs(dissimilarity(a.lists, b.structs) - rmse)) FROM object_distances
        JOIN clouds a ON a.object_id = object_a JOIN clouds b ON b.object_id = object_b
    """
    assert column(pilot, query)[0] < 1e-6


def test_dissimilarity_of_nothing_is_null_and_of_other_things_an_error(pilot):
    query = """
        SELECT dissimilarity(a, [[0, 0, 0], [0, 0, 1]])
        FROM (VALUES (NULL), ([[0, 0, 0], [3, 4, 0]]), ([])) AS clouds(a)
    """
    assert column(pilot, query) == [None, pytest.approx(2, abs=0.01), None]
    for wrong in ("1, 2", "[[1, 2]], [[1, 2]]", "[[1, 2, NULL]], [[1, 2, 3]]", "[[1, 2, 3]]"):
        with pytest.raises(CitytwinError, match=r"^dissimilarity"):
            rows(pilot, f"SELECT dissimilarity({wrong})")


@pytest.mark.parametrize("things", [0, 1])
def test_bare_ground_and_a_single_object_give_a_clear_result(twin, tmp_path, first, things):
    x, y, z, classes = scene({shapely.Polygon(): 0, box(0, 0, 3, 2 * things): 3.0}, reach=(-9, 9))
    twin.load("points", write_scan(tmp_path / "a.laz", x, y, z, np.where(classes == 2, 2, 1)))
    twin.load("cad", min((first[0].path.parent / "cars").iterdir()))
    twin.build("objects", threshold="30%")
    query = "SELECT object_id, group_id, is_exemplar, most_similar_id FROM objects"
    assert rows(twin, query) == [(1, 1, True, None)] * things
    assert column(twin, "SELECT matched FROM object_matches") == [False] * things
