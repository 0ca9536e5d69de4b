"""What makes a roof flat, stepped or slanted, whether it is modelled or scanned."""

import numpy as np

FLAT, STEPPED, SLANTED = 0, 1, 2
FLATTEST_SLANT = float(np.tan(np.radians(10)))  # rise over run; flat roofs have a fall to drain
LEAST_SLANTED_SHARE = 0.2  # of the roof in plan: a skylight makes no slanted roof
LOWEST_STEP = 0.5  # m
RIDGE_QUANTILE = 0.9  # of the tops of the roof's faces
STEPPED_EAVE_QUANTILE = 0.75  # of the levels below the ridge


def shape_names(codes: np.ndarray) -> np.ndarray:
    """None for NaN."""
    names = np.array(["flat", "stepped", "slanted", None], dtype=object)
    return names[np.nan_to_num(codes, nan=-1).astype(int)]
