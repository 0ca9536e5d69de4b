"""A depth seldom carries its unit. It is metres, unless there is reason to doubt that."""

from pathlib import Path

from pyproj import CRS

from warehouse.crs import horizontal_unit
from warehouse.errors import CitytwinError

DEEPEST_USUAL = 15  # m


def check_metres(path: Path, crs: CRS, wet: int, deep: int) -> None:
    """`wet` counts the depths over 0, and `deep` those over DEEPEST_USUAL."""
    if horizontal_unit(crs) != 1:
        doubt = "its coordinates are not in metres"
    elif deep > wet / 2:
        doubt = f"most are over {DEEPEST_USUAL}"
    else:
        return
    raise CitytwinError(
        f"{path} may not give its depths in metres: {doubt}. Load it with --height-unit cm, ft or "
        "m. If they are water levels, subtract the ground first."
    )
