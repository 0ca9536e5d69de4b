"""Errors planted in the footprints of a real town."""

from benchmarks.sources import Sample


def test_delfts_removed_and_false_footprints_are_found_and_little_else(samples, tmp_path):
    found = Sample(samples / "buildings/delft", tmp_path).trial(seed=0)
    assert found["other flags"] <= 5
    assert found["removed found"] >= 9 and found["false found"] >= 9
