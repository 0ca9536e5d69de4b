"""Real floor counts."""

import pytest

import citytwin
from benchmarks.accuracy import CITIES
from tests.files import column, rows

UP_TO_FIVE = """SELECT count(*), 100 * avg((floors = recorded_floors)::INTEGER)
    FROM floor_held_out WHERE recorded_floors <= 5"""


def evaluated(twin, folder):
    city = CITIES[folder.name]
    options = {"map": city.mapping | {"floors": city.label}, "residential": city.residential or ()}
    twin.load("buildings", folder / "buildings.parquet", **options)
    twin.build()
    twin.evaluate("floors", folds=folder / "folds.csv")
    return twin


@pytest.fixture(scope="module")
def osaka(samples, tmp_path_factory):
    twin = citytwin.open(tmp_path_factory.mktemp("osaka") / "osaka.duckdb")
    return evaluated(twin, samples / "buildings/osaka")


def test_osakas_accuracy_on_held_out_districts(osaka):
    [(count, percent)] = rows(osaka, UP_TO_FIVE)
    assert count == 1797 and percent >= 84


def test_frances_accuracy_on_held_out_districts(twin, samples):
    [(count, percent)] = rows(evaluated(twin, samples / "buildings/france"), UP_TO_FIVE)
    assert count == 1809 and percent >= 70


def test_osakas_chimneys_do_not_crowd_out_its_homes(osaka):
    top = osaka.sql(
        "FROM record_flags JOIN buildings USING (building_id) ORDER BY score DESC LIMIT 20"
    )
    assert (top["use_class"] == "residential").sum() >= 12
    assert not ((top["use_class"] == "other") & (top["given_floors"] == 1)).any()


def test_bd_topo_shapefiles_need_no_options(twin, samples):
    twin.load("buildings", samples / "buildings/france/olemps_raw/BATIMENT.shp")
    assert rows(
        twin, "SELECT count(*), count(given_floors), min(given_height) > 0 FROM buildings"
    ) == [(2273, 1334, True)]
    assert column(twin, "SELECT count(*) FROM buildings WHERE use = 'Résidentiel'") == [1090]
