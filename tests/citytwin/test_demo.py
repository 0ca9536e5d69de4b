"""The synthetic town against its own truth."""

import pandas as pd
import pytest
import shapely

from citytwin import CitytwinError
from citytwin.demo import write_town

ON_FLOORS = "kind NOT IN ('demolished', 'unregistered', 'net_area')"


@pytest.fixture
def truth(demo_folder):
    return pd.read_csv(demo_folder / "truth.csv", dtype={"building_id": str}).set_index(
        "building_id"
    )


def test_measured_heights_are_the_true_ones(town, truth):
    found = town.sql("SELECT building_id, height_p70, height_max FROM building_features").set_index(
        "building_id"
    )
    assert (found["height_p70"] - (truth["eave"] + 0.7 * truth["rise"])).abs().quantile(0.99) < 0.4
    assert (found["height_max"] - (truth["eave"] + truth["rise"])).abs().max() < 0.6


def test_buildings_without_a_record_get_their_true_floors(town, truth):
    found = town.sql("FROM floor_predictions WHERE recorded_floors IS NULL").set_index(
        "building_id"
    )
    assert (found["floors"] == truth["floors"][found.index]).mean() > 0.9


def test_the_planted_errors_head_the_list_with_their_kinds(town, truth):
    planted = truth["planted"].dropna()
    top = town.sql(f"FROM record_flags WHERE {ON_FLOORS} ORDER BY score DESC LIMIT {len(planted)}")
    assert dict(zip(top["building_id"], top["kind"], strict=True)) == planted.to_dict()
    assert planted.nunique() == 4


def test_exactly_the_planted_disagreements_between_sources_are_found(town, demo_folder):
    cases = pd.read_csv(demo_folder / "planted_flags.csv", dtype={"building_id": str}).fillna("")
    flags = town.sql(f"""
        SELECT kind, coalesce(building_id, '') AS building_id, geom FROM record_flags
        WHERE NOT {ON_FLOORS} OR kind = 'storeys'
    """)
    assert len(flags) == 7 and flags["kind"].nunique() == 4
    for case in cases.itertuples():
        there = flags[shapely.contains_xy(flags["geom"].to_numpy(), case.x, case.y)]
        expected = [[case.kind, case.building_id]] if case.kind else []
        assert there[["kind", "building_id"]].values.tolist() == expected, case.what
    assert (cases["kind"] != "").sum() == 7


def test_the_demo_overwrites_no_ones_files(tmp_path):
    (tmp_path / "register.csv").write_text("mine")
    with pytest.raises(CitytwinError, match=r"already holds register\.csv"):
        write_town(tmp_path)


def test_a_model_fits_each_parked_car_but_the_suv_and_no_tree(town, demo_folder):
    cars = pd.read_csv(demo_folder / "parked_cars.csv")
    found = town.sql("FROM object_matches WHERE matched")
    assert len(found) == 11
    for car in cars[cars["kind"] != "suv"].itertuples():
        assert ((found["origin_x"] - car.x) ** 2 + (found["origin_y"] - car.y) ** 2).min() < 0.5**2


@pytest.fixture
def rooms(town, demo_folder):
    found = town.sql("""
        FROM spaces JOIN space_suggestions USING (space_id) LEFT JOIN space_flags USING (space_id)
    """)
    return pd.read_csv(demo_folder / "office_rooms.csv").merge(found, on="global_id")


def test_the_offices_planted_errors_are_flagged_and_little_else(rooms):
    planted = rooms[rooms["planted"].isin(["mislabel", "unreachable", "area"])]
    assert len(planted) == 14
    assert (planted["kind"] == planted["planted"]).all()
    assert rooms["kind"].count() <= 17


def test_the_offices_unnamed_rooms_get_their_true_functions(rooms):
    unnamed = rooms[rooms["planted"] == "unnamed"]
    assert (unnamed["suggested_function"] == unnamed["function"]).sum() >= 14


def test_the_office_stands_on_a_building_of_as_many_floors(town, truth):
    found = town.sql("""
        SELECT buildings.building_id, storeys_above_ground
        FROM buildings JOIN ifc_models ON ST_Contains(geom, outline)
    """)
    assert found.values.tolist() == [[truth["floors"].idxmax(), 20]]
    assert truth["floors"].max() == 20
