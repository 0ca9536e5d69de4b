"""Text and numbers from cells as people type them. A value is read rightly, or not at all."""

import math
import re
import unicodedata
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

PLACEHOLDER = "a placeholder for unknown"
NINES = (9999, 99999, 999999)
NEGATIVE_NINES = (-999, -9999, -99995, -99997, -99999, -99999999, -32768)  # in any column
BLANKS = {"", ".", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}
EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: over a thousand, or one and a bit
# Raised, lowered and circled digits, which would become plain ones: 2¹ is not 21. m² is a unit.
FOOTNOTE = re.compile(r"(?<![mM])[¹²³\u2070-\u2089\u2460-\u249b]")
TYPOGRAPHY = str.maketrans("\N{MINUS SIGN}\N{RIGHT SINGLE QUOTATION MARK}", "-'")
SPELLINGS = {  # by decimal mark: a number so written, and what stands between its thousands
    decimal: (
        re.compile(
            rf"[-+]?(?=[{decimal}]?\d)(?:\d*|[1-9]\d{{0,2}}([{group}\s'])\d{{3}}(?:\1\d{{3}})*)"
            rf"(?:[{decimal}]\d*)?(?:e[-+]?\d+)?"
        ),
        re.compile(rf"[{group}\s']"),
    )
    for decimal, group in (".,", ",.")
}


class AmbiguousNumber(Exception):
    """Its argument is a value that the rest of its column does not help to read."""


@dataclass(frozen=True)
class Measure:
    lowest: float
    highest: float
    placeholders: tuple[float, ...] = ()
    whole: bool = False
    unit: str = ""  # a pattern for what may follow the number
    thousands: bool = False  # whether true values reach a thousand


HEIGHT = Measure(0.01, 100_000, (0, -1, 999, *NINES), unit="m")  # in any unit
ALTITUDE = Measure(-1500, 20000, NINES, unit="m", thousands=True)
YEAR = Measure(1, 2100, (0, -1, 1005, *NINES), whole=True)
MEASURES = {
    # Wide on purpose: an impossible count is a record to flag, not a value to lose.
    "floors": Measure(-1e9, 1e9, (999, *NINES), whole=True, unit="floors?|storeys?|stories|story"),
    "year": YEAR,
    "height_year": YEAR,
    "units": Measure(0, 50_000, (-1, *NINES), whole=True, thousands=True),
    "net_area": Measure(1.01, 5e6, (0, 1, -1, *NINES), unit="m2", thousands=True),
    "height": HEIGHT,
    "height_min": HEIGHT,
    "height_p50": HEIGHT,
    "height_max": HEIGHT,
    "ground_z": ALTITUDE,
    "roof_min_z": ALTITUDE,
    "roof_max_z": ALTITUDE,
    "population": Measure(0, 5e7, whole=True, thousands=True),
    "population_density": Measure(0, 2e6, thousands=True),
    "multi_household": Measure(0, 100, unit="%"),
    "feature": Measure(-math.inf, math.inf, thousands=True),
    "cafes": Measure(0, 5000),
}


def plain(text: str) -> str:
    """Lower case, and ASCII for the full-width digits and letters of East Asian keyboards."""
    return unicodedata.normalize("NFKC", text).casefold()


def as_text(column: pa.ChunkedArray) -> pa.Array:
    """Trimmed text, NULL if blank. Whole numbers get no decimals, whatever their type."""
    values = column.combine_chunks()
    if pa.types.is_floating(values.type):
        numbers = values.to_numpy(zero_copy_only=False)
        # Beyond this a float has lost digits; its exponent then says so.
        exact = np.abs(numbers) < 2.0 ** (np.finfo(numbers.dtype).nmant + 1)
        whole = exact & (numbers == np.round(numbers))
        integers = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.string())
        values = pc.if_else(whole, integers, pa.array(numbers, from_pandas=True).cast(pa.string()))
    elif pa.types.is_decimal(values.type):
        values = pc.replace_substring_regex(values.cast(pa.string()), r"\.0+$", "")
    elif pa.types.is_list(values.type) or pa.types.is_large_list(values.type):
        values = pc.binary_join(values.cast(pa.list_(pa.string())), ",")
    text = pc.utf8_trim_whitespace(pc.utf8_rtrim(values.cast(pa.string()), "\0"))  # as padding
    return pc.if_else(pc.equal(text, ""), None, text)


def holds_numbers(column: pa.ChunkedArray) -> bool:
    kind = column.type
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def read_numbers(
    role: str, column: pa.ChunkedArray, fractions: Container[str] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's number, or NaN; and the reason wherever a value was there but is not used.

    `fractions` are texts whose point is known to be a decimal one.
    """
    measure = MEASURES[role]
    if holds_numbers(column):
        numbers = column.cast(pa.float64(), safe=False).to_numpy().copy()
        unreadable = np.zeros(len(numbers), dtype=bool)
    else:
        coded = as_text(column).fill_null("").dictionary_encode()
        texts = [plain(FOOTNOTE.sub("*", text)) for text in coded.dictionary.to_pylist()]
        texts = [text + "0" * (text in fractions) for text in texts]  # 1.2340
        distinct = [_year(text) for text in texts] if measure is YEAR else _numbers(texts, measure)
        rows = coded.indices.to_numpy()
        numbers = np.array(distinct, dtype=float)[rows]
        unreadable = np.isnan(numbers) & np.array([t not in BLANKS for t in texts], bool)[rows]
    reasons = np.full(len(numbers), None, dtype=object)
    reasons[unreadable] = "not a year" if measure is YEAR else "not a number"
    if measure.whole:
        reasons[np.abs(numbers - np.round(numbers)) > 0] = "not a whole number"
    reasons[(numbers < measure.lowest) | (numbers > measure.highest)] = "out of range"
    placeholders = (
        NEGATIVE_NINES + measure.placeholders + (_habits(numbers) if role == "floors" else ())
    )
    reasons[np.isin(numbers, placeholders)] = PLACEHOLDER
    numbers[reasons.astype(bool)] = np.nan
    return numbers, reasons


def _habits(floors: np.ndarray) -> tuple[int, ...]:
    """A stray 0 is an error to flag. One row in ten is this register's word for unknown."""
    often = max(20, 0.1 * np.count_nonzero(~np.isnan(floors)))
    return tuple(value for value in (0, -1, 99) if np.count_nonzero(floors == value) >= often)


def _year(text: str) -> float:
    """The year of a number or of a date in any spelling that has four digits for it."""
    if re.fullmatch(r"0|-1|-?9{4,}", text):
        return float(text)
    text = re.sub(r"^([12])[.,\s](\d{3})$", r"\1\2", text)  # 1,985
    text = re.sub(r"^(\d{4})[01]\d[0-3]\d$", r"\1", text)  # 19850301
    text = re.sub(r"[t ]\d\d?:\d\d.*", "", text)  # the time of day
    years = re.findall(r"(?<!\d)\d{4}(?!\d)", text)
    return float(years[0]) if len(years) == 1 else math.nan


def _numbers(texts: Sequence[str], measure: Measure) -> list[float]:
    texts = [re.sub(rf"(?<=\d)\s*(?:{measure.unit})$|^'", "", text) for text in texts]
    texts = [text.translate(TYPOGRAPHY) for text in texts]
    clear = {text: _clear_number(text) for text in texts if not EITHER_MARK.fullmatch(text)}
    marks = {mark for _, mark in clear.values() if mark}
    return [clear[text][0] if text in clear else _unclear(text, marks, measure) for text in texts]


def _clear_number(text: str) -> tuple[float, str | None]:
    """The number, and the decimal mark that it shows its writer to use."""
    for decimal, (pattern, separators) in SPELLINGS.items():
        if pattern.fullmatch(text):
            shows = re.search(r"[.,]\d", text)
            return float(separators.sub("", text).replace(",", ".")), decimal if shows else None
    return math.nan, None


def _unclear(text: str, column_marks: set[str], measure: Measure) -> float:
    mark = text[-4]
    if measure.thousands and not measure.whole and len(column_marks) != 1:
        raise AmbiguousNumber(text)
    is_decimal = column_marks == {mark} or not measure.thousands
    return float(text.replace(mark, "." if is_decimal else ""))
