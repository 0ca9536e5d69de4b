"""The ground filter on real scans whose classes were wiped."""

from benchmarks.ground import errors, height_gaps, isprs_errors, tiles_in


def test_the_mean_error_on_the_isprs_samples_is_at_most_4_percent(samples):
    total = isprs_errors(samples)["total"]
    assert len(total) == 15 and total.mean() <= 4.0


def test_a_dense_scan_keeps_its_ground_and_little_else(samples):
    found = errors(tiles_in(samples / "points/montpellier"))
    assert found["ground missed"] < 0.5 and found["objects taken"] < 4


def test_delft_gives_the_same_heights_without_its_classes(samples):
    gaps = height_gaps(samples / "buildings/delft").abs()
    assert (gaps["ground_z"] < 0.3).mean() > 0.95
    assert (gaps["height_p70"] < 0.5).mean() > 0.85
