"""Whether a file's height columns can be in metres."""

from pathlib import Path

import numpy as np

from warehouse.errors import CitytwinError
from warehouse.loading.options import Source

TALLEST_USUAL_STOREY = 7  # in metres it is about 3, in feet about 10
LOWEST_USUAL_BUILDING_IN_FEET = 10
TALLEST_USUAL_BUILDING = 250


def assumed_unit(source: Source, numbers: dict[str, np.ndarray], in_feet: bool) -> float:
    """Metres, unless there is reason to doubt it: a column does not carry its unit."""
    heights = np.fmin(numbers["height"], numbers["height_max"])
    known = ~np.isnan(heights)
    with_floors = known & (numbers["floors"] >= 2)
    if np.count_nonzero(with_floors) >= (1 if in_feet else 20):
        storey = np.median(heights[with_floors] / numbers["floors"][with_floors])
        doubt = storey > TALLEST_USUAL_STOREY and f"they come to {storey:.1f} a floor"
    else:
        could_be = known.any() and np.median(heights[known]) > LOWEST_USUAL_BUILDING_IN_FEET
        doubt = in_feet and could_be and "its coordinates are in feet"
    if known.any() and np.median(heights[known]) > TALLEST_USUAL_BUILDING:
        doubt = f"half are over {TALLEST_USUAL_BUILDING}"
    if doubt:
        raise doubtful_unit(source.path, doubt)
    return 1.0


def doubtful_unit(path: Path, doubt: str) -> CitytwinError:
    return CitytwinError(
        f"{path} may not give its heights in metres: {doubt}. Load it with --height-unit ft, cm "
        "or m. Map altitudes to roof_max_z, not to height."
    )
