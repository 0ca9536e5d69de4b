"""Every real building data set, through load and build."""

import pytest

from tests.files import column, rows


@pytest.mark.parametrize(
    "name",
    [
        "3dbag/3dbag_b2.city.jsonl",
        "3dbag/3dbag_v210908_fd2cee53_5907_subset.json",
        "3dbag/delft_subset.city.jsonl",
        "3dbag/nextbk_2b.city.json",
    ],
)
def test_a_3d_model_gives_heights_volumes_and_floors_but_no_records(twin, samples, name):
    count = twin.load("buildings", samples / "buildings" / name).loaded
    twin.build()
    query = """SELECT count(floors), count(recorded_floors), median(volume_lod2 / volume_lod1)
        FROM building_features JOIN floor_predictions USING (building_id)"""
    assert rows(twin, query) == [(count, 0, pytest.approx(1, abs=0.3))]


def test_limburgs_measures_are_the_publishers(twin, samples):
    twin.load("buildings", samples / "buildings/3dbag/limburg.city.json")
    twin.build()
    for ours, theirs in {
        "volume_lod2": ["b3_volume_lod22"],
        "roof_area_lod2": ["b3_opp_dak_plat", "b3_opp_dak_schuin"],
        "wall_area_lod2": ["b3_opp_buitenmuur", "b3_opp_scheidingsmuur"],
    }.items():
        total = " + ".join(f"(attributes->>'{name}')::DOUBLE" for name in theirs)
        query = f"""SELECT avg(coalesce(abs({ours} / ({total}) - 1) < 0.01, false)::INTEGER)
            FROM building_features JOIN buildings USING (building_id)"""
        if ours == "roof_area_lod2":  # the publisher's roofs differ from its own geometry
            query = f"""SELECT 1 - abs(sum({ours}) / sum({total}) - 1)
                FROM building_features JOIN buildings USING (building_id)"""
        assert column(twin, query)[0] >= 0.99, ours


def test_plateau_citygml_lies_in_osaka_and_its_storeys_are_records(twin, samples):
    twin.load("buildings", samples / "buildings/osaka/52350466_bldg_6697_op.gml")
    assert twin.status().crs == "EPSG:32653"
    [(count, recorded, most)] = rows(
        twin, "SELECT count(*), count(given_floors), max(given_floors) FROM buildings"
    )
    assert count == 382 and recorded > 200 and most < 60


def test_a_bag_extract_and_cbs_neighbourhoods_load_as_published(twin, samples):
    report = twin.load("buildings", samples / "buildings/bag/0221PND15092020.zip")
    assert (report.loaded, report.rejected) == (7227, 0)
    assert twin.load("units", samples / "buildings/bag/0221VBO15092020-000001.xml").loaded == 2
    assert twin.load("census", samples / "buildings/cbs").loaded == 17
    assert column(twin, "SELECT min(census_id) FROM census") == ["BU02330000"]


def test_a_folder_of_bag_files_gives_each_kind_its_own(twin, samples):
    assert len(twin.load("buildings", samples / "buildings/bag").sources) == 2
    assert len(twin.load("units", samples / "buildings/bag").sources) == 1
