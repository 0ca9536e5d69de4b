"""The synthetic town against its own truth."""

import pandas as pd
import pytest

from citytwin import CitytwinError
from citytwin.demo import write_town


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
    top = town.sql(f"FROM record_flags ORDER BY score DESC LIMIT {len(planted)}")
    assert dict(zip(top["building_id"], top["kind"], strict=True)) == planted.to_dict()
    assert planted.nunique() == 3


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
