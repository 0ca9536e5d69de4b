"""The simulated car park against its own truth."""

import laspy
import numpy as np
import pytest

from citytwin.demo.pilot import write_pilot
from tests.files import rows


@pytest.mark.parametrize("seed", range(3))
def test_the_pilot_has_the_papers_numbers(tmp_path, seed):
    truth = write_pilot(tmp_path, seed)
    assert truth["kind"].value_counts().to_dict() == {"short": 8, "tall": 3, "suv": 1}
    meshes = {path.stem for path in (tmp_path / "cars").iterdir()}
    assert (len(meshes), len(meshes & set(truth["model"]))) == (20, 10)
    assert sorted(truth["kind"][truth["model"].isna()]) == ["short", "suv"]
    scan = laspy.read(tmp_path / "car_park.laz")
    assert len(scan) == pytest.approx(113_000, rel=0.01)
    assert not np.any(scan.classification)
    for car in truth.itertuples():
        roof = np.hypot(scan.xyz[:, 0] - car.x, scan.xyz[:, 1] - car.y) < 0.8
        assert scan.xyz[roof, 2].max() - car.z == pytest.approx(car.height, abs=0.08)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_cut_at_10_cm_gives_three_groups_and_each_car_its_model_and_heading(twin, tmp_path, seed):
    truth = write_pilot(tmp_path, seed)
    twin.load("points", tmp_path / "car_park.laz")
    twin.load("cad", tmp_path / "cars", attributes=tmp_path / "cars.csv")
    twin.build("objects", threshold=0.1)
    found = twin.sql("FROM objects JOIN object_matches USING (object_id)")
    assert rows(twin, "SELECT count(*), count(DISTINCT group_id) FROM objects") == [(12, 3)]
    for car in truth.itertuples():
        match = found.loc[np.hypot(found["x"] - car.x, found["y"] - car.y).idxmin()]
        assert match["group_id"] == {"short": 1, "tall": 2, "suv": 3}[car.kind]
        assert match["matched"] == (car.kind != "suv")
        if car.model:
            assert match["model"] == car.model
        if match["matched"]:
            assert abs((match["heading"] - car.heading + 180) % 360 - 180) < 5
