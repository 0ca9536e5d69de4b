from benchmarks.vehicles import (
    count_found,
    disturbed,
    found_vehicles,
    listed_vehicles,
    scan_points,
    share_among_their_like,
)
from tests.files import rows
from tests.streets import segment
from transforms import cells


def test_montpellier_gives_47_of_its_55_vehicles_in_any_cells(twin, samples, monkeypatch):
    twin.load("points", *sorted((samples / "points/montpellier").glob("*.laz")))
    vehicles = listed_vehicles(samples)
    twin.build("objects")
    found = found_vehicles(twin, vehicles)
    assert len(set(found)) >= 47
    assert share_among_their_like(twin, found) >= 0.8

    query = "SELECT * REPLACE (ST_AsText(geom) AS geom) FROM object_shapes ORDER BY object_id"
    whole = rows(twin, query)
    monkeypatch.setattr(cells, "CELL_POINTS", 1)
    segment(twin)
    assert rows(twin, query) == whole

    points = scan_points(twin)
    points["classification"][points["classification"] != 2] = 1
    assert count_found(*disturbed(points, vehicles, seed=0, share=0.75)) >= 47
