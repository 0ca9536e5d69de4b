"""Cells: numbers, years and ids."""

from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from warehouse.loading.ids import id_keys
from warehouse.loading.values import MEASURES, AmbiguousNumber, read_numbers


def read(role, *cells):
    numbers, _ = read_numbers(role, pa.chunked_array([list(cells)]))
    return [None if np.isnan(number) else number for number in numbers]


@pytest.mark.parametrize(
    ("role", "cells", "expected"),
    [
        ("floors", ["3", "3.0", " 3,00 ", "3 floors", "2,000"], [3, 3, 3, 3, 2]),
        ("floors", ["2,5", "3-4", "unknown", "9999", "1_0", "inf"], [None] * 6),
        ("height", ["\uff17\uff0e\uff15"], [7.5]),  # full-width
        ("floors", ["2¹", "2½", "3+1"], [None] * 3),
        ("year", ["1985²"], [1985]),  # a footnote
        ("floors", ["0", "-1", "350\0\0"], [0, -1, 350]),
        ("height", ["7,5", "7.5 m", "7,006", "0", "25 ft"], [7.5, 7.5, 7.006, None, None]),
        ("net_area", ["1.234,5", "1.200", "85"], [1234.5, 1200, 85]),
        ("net_area", ["1,234.5", "1,200", "1 200 m²"], [1234.5, 1200, 1200]),
        ("net_area", ["1,200", "85", "1,234,567"], [1200, 85, 1234567]),  # with their total
        ("net_area", ["1 234,567", "85,125", "1\u2019200"], [1234.567, 85.125, 1200]),
        ("ground_z", ["0,500", "-1,234"], [0.5, -1.234]),
        ("net_area", [Decimal("85.500")], [85.5]),
        ("year", ["1985", "1985.0", "1,985", "19850301", "3 March 1985"], [1985] * 5),
        ("year", ["01/02/85", "1950-1960", "9999", "1005", "0"], [None] * 5),
    ],
)
def test_a_value_is_read_rightly_or_not_at_all(role, cells, expected):
    assert read(role, *cells) == expected


def test_an_area_that_could_be_thousands_or_decimals_is_not_guessed():
    with pytest.raises(AmbiguousNumber):
        read("net_area", "1,200", "85")


def test_zero_floors_in_many_rows_means_unknown():
    assert read("floors", *[0] * 30, *[2] * 70) == [None] * 30 + [2] * 70


@given(
    st.sampled_from(["floors", "year", "units", "height"]),
    st.lists(st.text("0123456789.,-+e '/m", max_size=9), min_size=1),
)
def test_any_text_gives_a_number_in_range_or_none(role, cells):
    measure = MEASURES[role]
    assert all(n is None or measure.lowest <= n <= measure.highest for n in read(role, *cells))


@given(st.integers(1, 10**16), st.integers(1, 10**16))
def test_spellings_of_an_id_share_a_key_and_other_ids_do_not(one, other):
    spellings = [
        f"{one}",
        f"{one:016}",
        f"{one}.0",
        f"NL.IMBAG.Pand.{one:016}",
        f"'{one}",
        f"{one:,}",
        f"{one:,}".replace(",", "\N{NO-BREAK SPACE}"),
        f"\N{ZERO WIDTH SPACE}{one}",
    ]
    *keys, other_key = id_keys(pa.array([*spellings, str(other)])).to_pylist()
    assert len(set(keys)) == 1
    assert (keys[0] == other_key) == (one == other)
