"""Counting the places within a radius."""

import numpy as np
import pytest

from ml.geometry import neighbours
from ml.geometry.neighbours import count_within


@pytest.mark.parametrize("seed", range(6))
def test_counts_equal_those_from_every_distance(seed, monkeypatch):
    monkeypatch.setattr(neighbours, "BATCH", 128)
    random = np.random.default_rng(seed)
    # On a 20 m grid, many places coincide or lie exactly 100 m apart.
    x, y = 20.0 * random.integers(0, 20, (2, 300)) if seed % 2 else random.uniform(0, 400, (2, 300))
    x[:seed], y[:seed] = -9e6, 9e6
    counts = random.random(300) < 0.8
    near = np.hypot(x - x[:, None], y - y[:, None]) <= 100
    assert count_within(x, y, counts, 100).tolist() == ((near & counts).sum(1) - counts).tolist()


def test_a_place_alone_has_no_neighbours():
    for counts in (True, False):
        assert count_within(np.zeros(1), np.zeros(1), np.array([counts]), 100).tolist() == [0]
