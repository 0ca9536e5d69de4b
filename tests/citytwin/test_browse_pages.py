"""What the pages Model, Objects and Rooms draw."""

import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.spatial import KDTree

from citytwin.browse import model, objects, objects_hierarchy, rooms
from tests.files import box, column, rows, scene, write_scan
from warehouse.connection import load_spatial, transaction
from warehouse.schema import replace_table


def fill(twin, **tables):
    with transaction(twin.path) as con:
        load_spatial(con)
        for name, query in tables.items():
            replace_table(con, name, query)


def test_agreement_after_a_plain_build_leaves_out_what_cannot_be_compared(twin):
    fill(
        twin,
        building_features="SELECT range AS building_id FROM range(7)",
        floor_predictions="""
            SELECT *, floors AS floors_low, floors + 1 AS floors_high, 0.85 AS confidence FROM (
                VALUES (0, 2, 2, 3), (1, 2, 2, 2), (2, 3, 2, 5), (3, 8, 6, 9),
                    (4, NULL, 2, 2), (5, 999, 2, 2), (6, 1, 1, NULL)
            ) AS t(building_id, recorded_floors, floors, rule_floors)
        """,
    )
    assert model.sources(twin) == {model.BUILD: None}
    kinds = model.agreement(twin, model.BUILD)
    assert list(kinds) == ["Homes", "Homes without a height"]
    homes = kinds["Homes"]
    assert homes.overall.to_numpy().tolist() == [
        ["2.65 m rule", 4, 0.25, 1.0],
        ["citytwin", 4, 0.5, 0.75],
    ]
    assert homes.cumulative.query("model == 'citytwin'")["share"].tolist() == [0.5, 0.75, 1, 1]
    assert homes.calibration.to_numpy().tolist() == [[8, 4, pytest.approx(0.85), 0.5]]
    assert homes.interval_coverage == 0.75


def test_agreement_after_an_evaluation_is_that_of_its_report(town):
    town.evaluate("floors")
    assert next(iter(model.sources(town).items())) == ("districts", None)
    shown = model.agreement(town, "districts")["Homes"].by_band.set_index(["model", "band"])
    stored = rows(
        town,
        "SELECT model, band, buildings, accuracy, mae FROM floor_scores "
        "WHERE scope = 'homes' AND with_height",
    )
    assert len(stored) == len(shown) == 6
    for name, band, *figures in stored:
        assert shown.loc[name, model.BANDS[band]].tolist() == pytest.approx(figures)


def test_the_feature_tree_keeps_joined_features_side_by_side():
    names = ["node", "left_node", "right_node", "left_feature", "right_feature", "distance"]
    linkage = pd.DataFrame([(3, 0, 2, "a", "c", 0.1), (4, 1, 3, "b", None, 0.9)], columns=names)
    leaves = model.feature_tree(linkage).dropna().sort_values("place")
    assert leaves[["feature", "parent_place", "parent_distance"]].to_numpy().tolist() == [
        ["b", 1.75, 0.9],
        ["a", 2.5, 0.1],
        ["c", 2.5, 0.1],
    ]


def test_the_dendrogram_has_no_bracket_above_the_ceiling():
    leaves = pd.DataFrame({"position": [1, 2, 3, 4, 5], "joins_at": [None, 0.1, 0.3, None, 0.2]})
    assert objects_hierarchy.dendrogram(leaves).to_numpy()[:, 1:].tolist() == [
        [1, 2, 0, 0, 0.1],
        [4, 5, 0, 0, 0.2],
        [1.5, 3, 0.1, 0, 0.3],
    ]
    highest = objects_hierarchy.dendrogram(leaves, most=1)
    assert highest.to_numpy()[:, 1:].tolist() == [[1.5, 3, 0, 0, 0.3]]


def test_the_matrix_is_in_dendrogram_order_and_shows_skipped_pairs(twin):
    fill(
        twin,
        object_comparison="SELECT 1 AS ceiling",
        object_hierarchy="FROM (VALUES (1, 1), (3, 2), (2, 3), (4, 4)) t(object_id, position)",
        object_distances="FROM (VALUES (1, 3, 0.2), (1, 2, 0.6), (2, 4, 7)) "
        "t(object_a, object_b, rmse)",
    )
    far = np.inf
    assert objects_hierarchy.matrix(twin, 1, 4).tolist() == [
        [0, 0.2, 0.6, far],
        [0.2, 0, far, far],
        [0.6, far, 0, far],
        [far, far, far, 0],
    ]
    blocks = objects_hierarchy.matrix(twin, 1, 4, most=2)
    assert blocks == pytest.approx(np.array([[0.1, 0.9], [0.9, 0.5]]))


def test_overlays_lie_on_their_object(town):
    things = objects.catalogue(town).objects
    earlier = things["most_similar_id"] < things.index  # the stored motion is then inverted
    for id in (things.index[earlier][0], things.index[~earlier][0]):
        own, other = objects.over_most_similar(town, int(id))
        apart = [KDTree(a).query(b)[0] for a, b in ((own, other), (other, own))]
        # The motion is the best one for the direction that gave the dissimilarity.
        stored = pytest.approx(things.loc[id, "most_similar_rmse"], abs=1e-3)
        assert stored in [np.sqrt(np.mean(each**2)) for each in apart]
    own, surface = objects.over_cad_model(town, int(things["rmse"].idxmin()))
    assert KDTree(surface).query(own)[0].mean() < 0.07


def test_a_large_scan_is_thinned_evenly(town):
    things = objects.catalogue(town).objects
    seen = objects.scan(town, objects.box_around(things, 1, np.inf), most=5_000)
    assert len(seen.points) == pytest.approx(things["point_count"].sum() / seen.step, rel=0.1)
    assert 2_500 < len(seen.points) < 5_500


def test_without_footprints_the_scans_roofs_show_where_the_buildings_are(twin, tmp_path):
    twin.load("points", write_scan(tmp_path / "a.las", *scene({box(0, 0, 21, 11): 9})))
    fill(twin, object_shapes="SELECT 1 AS object_id", object_points="SELECT 1 AS object_id")
    [roof] = objects.scan(twin, box(-20, -20, 60, 60).bounds).buildings
    assert roof.equals(box(0.5, 0.5, 20, 10))


def test_the_slider_starts_at_the_groups_of_the_build(town):
    groups = objects.groups_at(town, objects.catalogue(town).threshold).sort_index()
    assert groups.tolist() == column(town, "SELECT group_id FROM objects ORDER BY object_id")


def test_a_walk_passes_where_two_rooms_face_each_other(twin):
    fill(
        twin,
        spaces="""
            SELECT 'm' AS model, * FROM (VALUES
                ('hall', 'G', ST_MakeEnvelope(0, 0, 20, 2)),
                ('office', 'G', ST_MakeEnvelope(2, 2.2, 6, 6.2)),
                ('store', 'G', ST_MakeEnvelope(6.2, 2.2, 9, 6.2)),
                ('void', 'G', NULL),
                ('attic', NULL, ST_MakeEnvelope(0, 0, 20, 2))
            ) t(space_id, storey, footprint)
        """,
        space_edges="""FROM (VALUES ('hall', 'office', true), ('office', 'store', false),
            ('hall', 'void', true), ('attic', 'hall', true)) t(space_a, space_b, accessible)""",
    )
    found = rooms.read_model(twin, "m")
    assert set(found.rooms["storey"]) == {"G", rooms.NO_STOREY}
    (line,) = rooms.access_lines(found, "G")
    expected = np.array([[10, 1], [4, 2.1], [4, 4.2]])
    assert shapely.get_coordinates(line) == pytest.approx(expected, abs=0.1)


def test_a_similarity_curve_is_the_running_mean_from_the_nearest_room(twin):
    fill(
        twin,
        space_clusters="""SELECT 1 AS cluster_id, space_id = 'a' AS is_exemplar, *
            FROM (VALUES ('a', 0), ('b', -5), ('c', -1)) t(space_id, similarity)""",
        space_cluster_profiles="SELECT 1 AS cluster_id, "
        "[{name: 'WC 1', rooms: 1}, {name: 'WC 2', rooms: 1}, {name: NULL, rooms: 1}] AS names",
    )
    found = rooms.read_clusters(twin)
    assert found.curves["similarity"].tolist() == [-1, -3]
    assert found.make_up.to_numpy().tolist() == [[1, 1, "wc", 2], [1, 2, "Unnamed", 1]]
