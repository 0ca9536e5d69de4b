"""The simulated car park against its own truth."""

import laspy
import numpy as np
import pytest

from citytwin.demo.pilot import write_pilot


@pytest.mark.parametrize("seed", range(2))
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
