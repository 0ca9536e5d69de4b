"""Real buildings survive an export to CityJSON."""

from tests.warehouse.test_export_cityjson import assert_loads_back


def test_limburg_loads_back_with_its_heights_and_volumes(samples, twin, tmp_path):
    twin.load("buildings", samples / "buildings/3dbag/limburg.city.json")
    twin.build("floors")
    assert_loads_back(twin, tmp_path / "out.city.jsonl")
