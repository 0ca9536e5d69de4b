"""Where the hierarchy is cut: as the user says, or from the point spacing."""

import math
import re

from transforms.step import Build
from warehouse.errors import CitytwinError
from warehouse.sql import scalar

# Two scans of one thing differ by up to one spacing. At the paper's density this gives its 10 cm.
SPACINGS = 1.5
LARGEST = 5.0  # m: more is surely meant in centimetres, or as a share
METRES_IN = {"": 1.0, "m": 1.0, "cm": 0.01, "mm": 0.001}
NUMBER_AND_UNIT = re.compile(r"(\d*[.,]?\d+(?:e-?\d+)?)\s*(|m|cm|mm|%)")


def parse_threshold(given: float | str | None) -> dict[str, float] | None:
    if given is None:
        return None
    number, unit = _split(given)
    if unit == "%" and 0 <= number <= 100:
        return {"share": number / 100}
    if unit != "%" and 0 <= number * METRES_IN[unit] <= LARGEST:
        return {"metres": number * METRES_IN[unit]}
    raise CitytwinError(
        f"--threshold {given} is unclear. Give up to {LARGEST:g} metres, as 0.1 or 10cm, or a "
        "share of the largest dissimilarity, as 30%."
    )


def parse_ceiling(given: float | str | None) -> float | str | None:
    if given is None:
        return None
    if str(given).strip().lower() == "inf":
        return "inf"  # JSON has no such number
    number, unit = _split(given)
    if unit == "%" or math.isnan(number):
        raise CitytwinError(f"--ceiling {given} is unclear. Give metres, as 0.5, or inf.")
    return number * METRES_IN[unit]


def _split(given: float | str) -> tuple[float, str]:
    match = NUMBER_AND_UNIT.fullmatch(str(given).strip().lower())
    return (float(match[1].replace(",", ".")), match[2]) if match else (math.nan, "")


def default_threshold(build: Build) -> float:
    spacing = scalar(build.con, "SELECT coalesce(median(spacing), 0) FROM object_shapes")
    return round(SPACINGS * spacing, 3)


def threshold(build: Build) -> float:
    """In metres. A share is infinite until every pair has been compared."""
    given = build.options.get("threshold") or {"metres": default_threshold(build)}
    if "metres" in given:
        return given["metres"]
    largest = scalar(build.con, "SELECT largest_rmse FROM object_comparison")
    return math.inf if largest is None else given["share"] * largest
