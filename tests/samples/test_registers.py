"""Real floor counts."""

import pytest

from benchmarks.accuracy import CITIES, accuracy, held_out
from tests.files import column, rows


@pytest.mark.parametrize(("city", "least"), [("osaka", 81), ("france", 70)])
def test_accuracy_on_held_out_districts(samples, city, least):
    up_to_five, _ = accuracy(held_out(samples / "buildings" / city))
    assert up_to_five >= least


def test_osakas_chimneys_do_not_crowd_out_its_homes(twin, samples):
    city = CITIES["osaka"]
    path = samples / "buildings/osaka/buildings.parquet"
    twin.load(
        "buildings", path, map=city.mapping | {"floors": city.label}, residential=city.residential
    )
    twin.build()
    top = twin.sql(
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
