"""Features, clusters and profiles of small made-up plans, given as tables."""

from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import shapely
from shapely.affinity import rotate

from ml.spaces import affinity
from ml.spaces.clusters import cluster_rooms
from ml.spaces.scaling import paper_points
from transforms.spaces import space_cluster_profiles, space_clusters, space_features
from transforms.spaces.affinity_function import affinity_propagation
from transforms.step import start_build
from warehouse.connection import load_spatial
from warehouse.errors import CitytwinError
from warehouse.messages import no_progress
from warehouse.schema import append, create_table, declared_tables

EDGE = ("space_a", "space_b", "kind", "accessible")
CONTACT = ("space_id", "kind", "is_external", "size")


@cache
def connection():
    """Shared, as loading the extension costs more than a build."""
    load_spatial(con := duckdb.connect())
    return con


class Plan:
    def __init__(self):
        self.tables = {"spaces": [], "space_edges": [], "space_contacts": [], "space_functions": []}

    def room(self, name, length=None, width=None, floor=0, model="m", use=None, turn=0):
        row = dict.fromkeys(("area", "perimeter", "height", "footprint"))
        if length:
            outline = rotate(shapely.box(1000, 0, 1000 + length, width), turn)
            row = {"area": outline.area, "perimeter": outline.length, "height": 3.0}
            row["footprint"] = outline.wkt
        row |= {"space_id": name, "model": model, "long_name": use}
        self.tables["spaces"].append(row | {"storey": str(floor), "elevation": 3.0 * floor})
        self.tables["space_functions"].append({"space_id": name, "function": use})

    def join(self, a, b, kind="door"):
        edge = (*sorted((a, b)), kind, kind != "wall")
        self.tables["space_edges"].append(dict(zip(EDGE, edge, strict=True)))
        for room in (a, b):
            self.bound(room, kind, external=False)

    def bound(self, room, kind, external=True):
        contact = (room, kind, external, 2.0)
        self.tables["space_contacts"].append(dict(zip(CONTACT, contact, strict=True)))

    def build(self, **options):
        with connection().cursor() as con, start_build(con, no_progress) as build:
            for name, rows in self.tables.items():
                create_table(con, name)
                if rows:
                    append(con, name, pa.Table.from_pylist(rows))
            build.options = options
            for step in (space_features, space_clusters, space_cluster_profiles):
                step.run(build)
            rooms = con.sql("FROM space_features JOIN space_clusters USING (space_id)").df()
            profiles = con.sql("FROM space_cluster_profiles").df()
        return rooms.set_index("space_id").sort_index(), profiles.set_index("cluster_id")


def tower(floors, plan=None, model="m", turn=0):
    """Each floor is a corridor with six offices and two stores."""
    plan = plan or Plan()
    for floor in range(floors):
        hall = f"{model}{floor:02}hall"
        plan.room(hall, 30, 2, floor, model, "corridor", turn)
        if floor:
            plan.join(hall, f"{model}{floor - 1:02}hall", "stair")
        for number in range(8):
            name = f"{model}{floor:02}room{number}"
            size, use = ((5, 4), "office") if number < 6 else ((2, 2), "store")
            plan.room(name, *size, floor, model, use, turn)
            plan.join(hall, name)
            if use == "office":
                plan.bound(name, "window")
    return plan


@pytest.fixture(scope="module")
def row_of_five():
    """a - b - c - d - e, of 10, 20, 30, 40 and 50 m², entered at a; and a room without anything."""
    plan = Plan()
    for place, name in enumerate("abcde", 1):
        plan.room(name, 5 * place, 2)
    for a, b in ("ab", "bc", "cd", "de"):
        plan.join(a, b)
    plan.join("a", "b", "wall")
    for kind in ("door", "window", "window"):
        plan.bound("a", kind)
    plan.room("ghost")
    return plan.build()[0]


def test_boundaries_are_counted_and_neighbours_only_once(row_of_five):
    a = row_of_five.loc["a"]
    assert (a.door_count, a.window_count, a.entrance_count, a.adjacent_count) == (2, 2, 1, 1)
    assert a.glazing == 0.4


def test_neighbours_of_10_and_30_have_mean_20_and_no_skew(row_of_five):
    assert [row_of_five.loc["b", f"door_area_m{n}"] for n in range(1, 7)] == [20, 10, 0, 10, 0, 10]
    assert row_of_five.loc["b", "wall_perimeter_m1"] == 14


def test_access_reaches_three_steps_and_halves_with_each(row_of_five):
    a = row_of_five.loc["a"]
    assert (a.access1_area_m1, a.access2_area_m1, a.access3_area_m1) == (20, 30, 40)
    assert a.access_count == 1.75
    assert a.access_area_m1 == pytest.approx((20 + 30 / 2 + 40 / 4) / 1.75, abs=1e-4)


def test_space_syntax_of_a_row(row_of_five):
    row = row_of_five.loc[list("abcde")]
    assert row.depth.tolist() == [0, 1, 2, 3, 4]
    assert row.mean_depth.tolist() == [2.5, 1.75, 1.5, 1.75, 2.5]
    assert row.control.tolist() == [0.5, 1.5, 1, 1.5, 0.5]
    assert row.betweenness.tolist() == [0, 0.3, 0.4, 0.3, 0]  # of the 10 pairs of other rooms
    assert row.integration["a"] == pytest.approx(0.352, abs=1e-3)  # the diamond value of 5 rooms


def test_a_25_by_2_room_is_2_wide(row_of_five):
    assert row_of_five.loc["e", ["width", "elongation", "convexity"]].tolist() == [2, 12.5, 1]


def test_a_room_without_geometry_is_unknown_but_clustered(row_of_five):
    ghost = row_of_five.loc["ghost"]
    assert ghost[["area", "width", "depth", "integration", "door_area_m1"]].isna().all()
    assert (ghost.adjacent_count, ghost.access_count) == (0, 0)
    assert ghost.cluster_id >= 1


def test_every_declared_feature_has_its_own_comment():
    comments = [text for _, text in declared_tables()["space_features"].columns.values()]
    assert len(set(comments)) == len(comments)
    assert not any("[" in text for text in comments)


def test_a_floor_repeated_27_times_gives_three_pure_clusters():
    rooms, profiles = tower(27).build()
    assert profiles["size"].tolist() == [162, 54, 27]
    assert profiles.main_function.tolist() == ["office", "store", "corridor"]
    assert profiles.main_function_share.tolist() == [1, 1, 1]
    assert list(profiles.names[1]) == [{"name": "office", "rooms": 162}]
    assert profiles.density[1] == 0
    assert {"one door", "windows"} <= set(profiles.description[1].split(", "))
    assert "long and narrow" in profiles.description[3]
    assert sorted(rooms.index[rooms.is_exemplar]) == sorted(profiles.exemplar_id)


def test_turning_reordering_and_renaming_change_nothing():
    other = tower(3, turn=37)
    for rows in other.tables.values():
        rows.reverse()
    for row in other.tables["spaces"]:
        row["long_name"] = "Room"
    for row in other.tables["space_functions"]:
        row["function"] = None
    pd.testing.assert_frame_equal(tower(3).build()[0], other.build()[0])


def test_the_papers_recipe_takes_its_160_columns_and_a_preference_of_minus_50(row_of_five):
    columns = row_of_five.select_dtypes("number").astype(float)
    features = {name: values.to_numpy() for name, values in columns.items()}
    points = paper_points(features)
    assert points.shape == (6, 160)
    assert (points.min(), points.max()) == (0, 1)
    exemplars, _ = cluster_rooms(features, paper=True, seed=0)
    assert (exemplars == affinity.find_exemplars(points, -50, 0)).all()


def test_models_share_clusters_unless_each_is_clustered_apart():
    plan = tower(2, tower(2, model="a"), model="b")
    assert plan.build()[1].model_count.tolist() == [2] * 3
    assert plan.build(each_model=True)[1].model_count.tolist() == [1] * 6


@pytest.mark.parametrize(("count", "size"), [(1, (4, 5)), (2, ())])
def test_rooms_all_alike_are_one_cluster(count, size):
    plan = Plan()
    for name in range(count):
        plan.room(str(name), *size)
    rooms, profiles = plan.build()
    assert rooms.is_exemplar.sum() == 1
    assert profiles["size"].tolist() == [count]


def test_a_run_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(affinity, "ATTEMPTS", ((0.9, 3, 0),))
    with pytest.raises(CitytwinError, match="did not converge"):
        tower(2).build()


def test_a_run_that_does_not_converge_is_tried_again(monkeypatch):
    monkeypatch.setattr(affinity, "ATTEMPTS", ((0.9, 3, 0), (0.95, 2000, 0)))
    points = np.array([[0.0], [1], [2], [50], [51], [52]])
    assert affinity.find_exemplars(points, -100, 0).tolist() == [1, 1, 1, 4, 4, 4]


def test_stand_ins_find_the_same_blobs_as_all_rows_do():
    blob = np.arange(300) % 3
    points = 10 * np.eye(3)[blob] + np.random.default_rng(0).normal(size=(300, 3))
    plain, quick = (affinity.find_exemplars(points, -1000, 0, most) for most in (300, 30))
    assert (blob[plain] == blob).all()
    assert len(set(plain)) == 3
    assert (quick == plain).all()


@pytest.mark.parametrize(
    ("arguments", "labels"),
    [
        ("[[0, 0], [0, 1], [1, 0], [50, 50], [50, 51]]", [1, 1, 1, 2, 2]),
        ("[[0.0], [0.1], [0.1], [9.5]], -1", [1, 1, 1, 2]),
        ("[[0.0], [0.1], [0.1], [9.5]], -1000", [1, 1, 1, 1]),
        ("[[1], NULL, [NULL], [1]]", [1, None, None, 1]),
        ("[]", []),
        ("NULL", None),
    ],
)
def test_sql_labels_each_row(arguments, labels):
    assert called_with(arguments) == labels


@pytest.mark.parametrize(
    "arguments", ["[1, 2]", "[[1], [1, 2]]", "[['a']]", "[[1]], 'low'", "[['inf'::DOUBLE]]", "3"]
)
def test_sql_explains_wrong_arguments(arguments):
    with pytest.raises(CitytwinError, match=r"^affinity_propagation (takes|was given)"):
        called_with(arguments)


def called_with(arguments):
    """As DuckDB calls it. tests/citytwin/test_rooms.py goes through Twin.sql."""
    columns = connection().sql(f"SELECT {arguments}").to_arrow_table().columns
    return affinity_propagation(*columns)[0].as_py()
