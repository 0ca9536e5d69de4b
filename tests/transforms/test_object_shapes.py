import laspy
import numpy as np
import shapely

import citytwin
from tests.files import X, Y, box, column, rows, write_footprints, write_scan
from tests.streets import segment, street
from transforms import cells

SHAPES = "SELECT * REPLACE (ST_AsText(geom) AS geom) FROM object_shapes ORDER BY object_id"
POINTS = "SELECT * FROM object_points ORDER BY ALL"


def load(twin, path, points, keep=slice(None)):
    x, y, z, classes = (points[name][keep] for name in ("x", "y", "z", "classification"))
    twin.load("points", write_scan(path, X + x, Y + y, z, classes))


def test_a_4_by_2_crate_is_one_object_and_what_is_left_out_is_counted(twin, tmp_path):
    wall, house, post = (2, 2, 22, 1, 2), (2, 10, 8, 8, 6), (20, 26, 0.4, 0.4, 1)
    load(twin, tmp_path / "a.las", street((20, 15, 4, 2, 1.5), wall, house, post))
    found, left_out = segment(twin)
    assert found == "Found 1 street object."
    assert "2 things too large" in left_out and "1 crumb of under 20 points" in left_out
    columns = "object_id, ground_z, height, length, width, point_count, spacing"
    # The outermost of its 20 by 10 points lie 10 cm inside its edges.
    assert rows(twin, f"SELECT {columns} FROM object_shapes") == [(1, 10, 1.5, 3.8, 1.8, 200, 0.2)]
    supervoxels = set(column(twin, "SELECT supervoxel FROM object_points"))
    assert supervoxels == set(range(1, len(supervoxels) + 1)) != {1}


def test_bare_ground_gives_no_objects_and_says_so(twin, tmp_path):
    load(twin, tmp_path / "a.las", street())
    assert segment(twin) == ["Found no street objects: the scans show only ground and buildings."]
    assert rows(twin, SHAPES) == rows(twin, POINTS) == []


def test_an_empty_scan_gives_no_objects_and_says_so(twin, tmp_path):
    laspy.create(point_format=6, file_version="1.4").write(tmp_path / "a.las")
    twin.load("points", tmp_path / "a.las", crs="EPSG:28992")
    assert segment(twin) == ["Found no street objects: the scans hold no points."]


def test_a_shed_with_a_footprint_is_no_object_nor_are_its_eaves(twin, tmp_path):
    load(twin, tmp_path / "a.las", street((4.2, 4.2, 4.6, 4.6, 3), (15, 5, 4, 2, 1.5)))
    assert segment(twin) == ["Found 2 street objects."]
    twin.load("buildings", write_footprints(tmp_path / "b.gpkg", [box(5, 5, 3, 3)]))
    assert segment(twin) == ["Found 1 street object.", "Left out 1 part of buildings."]
    assert column(twin, "SELECT height FROM object_shapes") == [1.5]


def test_tiles_and_cells_change_nothing(twin, tmp_path, monkeypatch):
    crates = [(3 + 6.2 * i, 3 + 5.4 * j, 4, 2, 1 + i / 10) for i in range(7) for j in range(8)]
    points = street(*crates, side=48)
    load(twin, tmp_path / "whole.las", points)
    segment(twin)
    assert column(twin, "SELECT object_id FROM object_shapes") == list(range(1, 57))
    assert set(column(twin, "SELECT point_count FROM object_shapes")) == {200}
    west_edges = shapely.bounds(shapely.from_wkt([row[1] for row in rows(twin, SHAPES)]))[:, 0]
    assert (np.diff(west_edges) >= 0).all()

    monkeypatch.setattr(cells, "CELL_POINTS", 1)
    with citytwin.open(tmp_path / "tiled.duckdb") as tiled:
        load(tiled, tmp_path / "east.las", points, points["x"] > 30)
        load(tiled, tmp_path / "west.las", points, points["x"] <= 30)
        segment(tiled)
        assert rows(tiled, SHAPES) == rows(twin, SHAPES)
        assert rows(tiled, POINTS) == rows(twin, POINTS)
