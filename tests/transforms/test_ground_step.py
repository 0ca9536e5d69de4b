"""Given scans without a ground class, expect filtered_points."""

import numpy as np

from tests.files import X, Y, box, column, rows, scene, write_footprints, write_scan
from transforms import cells, ground
from transforms.step import start_build
from warehouse.connection import connect_read_only, transaction
from warehouse.points import points_in


def filtered(twin):
    with transaction(twin.path) as con, start_build(con, lambda *_: None) as build:
        ground.run(build)
    return rows(twin, "SELECT x, y, z, classification FROM filtered_points ORDER BY ALL")


def classes_in(twin):
    with connect_read_only(twin.path) as con:
        classes = points_in(con, (X - 500, Y - 500, X + 500, Y + 500)).read()["classification"]
    return dict(zip(*np.unique(classes, return_counts=True), strict=True))


def test_an_unclassified_scan_gives_heights_and_floors(twin, tmp_path):
    x, y, z, classes = scene({box(): 8.0}, reach=(-10, 20))
    twin.load("points", write_scan(tmp_path / "a.laz", x, y, z, 0 * classes))
    twin.load("buildings", write_footprints(tmp_path / "a.parquet", 1))
    twin.build("floors")
    assert rows(twin, "SELECT ground_z, height_p70 FROM building_features") == [(2, 6)]
    assert column(twin, "SELECT floors FROM floor_predictions") == [2]


def test_a_classified_scan_is_left_alone(twin, tmp_path):
    twin.load("points", write_scan(tmp_path / "a.laz", [X, X + 1], [Y, Y], [0, 0], [2, 1]))
    assert filtered(twin) == []
    assert classes_in(twin) == {1: 1, 2: 1}


def test_only_unclassed_points_become_ground_and_withheld_ones_go(twin, tmp_path):
    classes, withheld = [0, 1, 3, 6, 7, 9, 1], [0, 0, 0, 0, 0, 0, 1]
    x, y, z = X + np.arange(7), [Y] * 7, [0] * 7
    twin.load("points", write_scan(tmp_path / "a.laz", x, y, z, classes, withheld=withheld))
    assert [row[3] for row in filtered(twin)] == [2, 2, 3, 6, 7, 9]


def test_a_tile_that_is_all_roof_has_no_ground_beside_classified_tiles(twin, tmp_path):
    x, y, z, classes = (values[::7] for values in scene({box(-15, -15, 60, 60): 9.0}))
    roof = classes == 6
    twin.load(
        "points", write_scan(tmp_path / "a.laz", x[~roof], y[~roof], z[~roof], classes[~roof])
    )
    twin.load("points", write_scan(tmp_path / "b.laz", x[roof], y[roof], z[roof], roof[roof]))
    filtered(twin)
    assert classes_in(twin) == {1: roof.sum(), 2: (~roof).sum()}


def test_small_cells_give_the_ground_of_one_large_cell(twin, tmp_path, monkeypatch):
    points = scene({box(-15, -15, 60, 60): 12.0}, ground=lambda x, y: 0.05 * x)
    x, y, z, classes = (values[::7] for values in points)
    twin.load("points", write_scan(tmp_path / "a.laz", x, y, z, 0 * classes))
    whole = filtered(twin)
    assert classes_in(twin) == {0: (classes == 6).sum(), 2: (classes == 2).sum()}
    monkeypatch.setattr(cells, "CELL_POINTS", 1)
    assert filtered(twin) == whole


def test_points_in_follows_loads_since_the_filter_ran(twin, tmp_path):
    twin.load("points", write_scan(tmp_path / "a.laz", [X], [Y], [0], [1]))
    assert classes_in(twin) == {1: 1}
    filtered(twin)
    assert classes_in(twin) == {2: 1}
    twin.load("points", later := write_scan(tmp_path / "b.laz", [X + 5], [Y], [0], [1]))
    assert classes_in(twin) == {1: 1, 2: 1}
    twin.load("points", later, replace=True)
    assert classes_in(twin) == {1: 1}
