"""Real files of every LAS dialect, read in runs."""

import numpy as np
import pytest

from warehouse.readers import las, las_runs


@pytest.mark.parametrize(
    "name", ["*.copc.laz", "*-compressor-version-1.2r0.laz", "autzen_trim.laz", "1_4_w_evlr.la?"]
)
def test_runs_add_up_to_the_file(samples, monkeypatch, name):
    monkeypatch.setattr(las_runs, "CHUNK_POINTS", 100)
    paths = sorted((samples / "points/formats").rglob(name))
    assert paths
    for path in paths:
        runs = [las_runs.read_run(path, *run) for run in las_runs.runs_of(path)]
        assert len(runs) > 1 or "copc" not in name
        whole = np.hstack([np.array(chunk) for chunk in las.open_las(path).chunks()])
        assert np.array_equal(np.hstack([np.array(run) for run in runs]), whole)
