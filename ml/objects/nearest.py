"""Exact nearest neighbours in a level of a pyramid, for the 16 points of a leaf at once."""

from typing import Any

import numpy as np

from ml.objects.kernels import inline
from ml.objects.lanes import WIDTH, any_less, gather, if_less, item, splat
from ml.objects.pyramids import BOX, BRANCH, BRANCH_BOX, LEAF, X, Y, Z

SCAN_ALL = 4 * LEAF  # in a level as small as this, boxes save nothing


@inline
def _to_box(leaves: np.ndarray, box: int, x: Any, y: Any, z: Any) -> Any:
    """Squared distances to a box."""
    squared = splat(0)
    for k, value in enumerate((x, y, z)):
        low, high = item(leaves, box + k), item(leaves, box + k + 3)
        inside = if_less(low, value, value, low)
        gap = value - if_less(inside, high, inside, high)
        squared = squared + gap * gap
    return squared


@inline
def _to_point(leaves: np.ndarray, at: int, x: Any, y: Any, z: Any) -> Any:
    dx, dy, dz = x - item(leaves, at + X), y - item(leaves, at + Y), z - item(leaves, at + Z)
    return dx * dx + dy * dy + dz * dz


@inline
def nearest(leaves: np.ndarray, start: int, end: int, x: Any, y: Any, z: Any, hint: Any) -> Any:
    """Each point's nearest in a level, as an offset from `start`.

    Any offsets will do as `hint`; the nearer they are, the more leaves are passed over.
    """
    found, least = hint, splat(np.inf)
    small = end - start <= SCAN_ALL
    if not small:
        dx = x - gather(leaves, start + X, hint)
        dy = y - gather(leaves, start + Y, hint)
        dz = z - gather(leaves, start + Z, hint)
        least = dx * dx + dy * dy + dz * dz
    for branch in range(start, end, BRANCH):
        if not (small or any_less(_to_box(leaves, branch + BRANCH_BOX, x, y, z), least)):
            continue
        for leaf in range(branch, min(branch + BRANCH, end), LEAF):
            if not (small or any_less(_to_box(leaves, leaf + BOX, x, y, z), least)):
                continue
            lane, closest = splat(0), _to_point(leaves, leaf, x, y, z)
            for i in range(1, WIDTH):
                squared = _to_point(leaves, leaf + i, x, y, z)
                lane = if_less(squared, closest, i, lane)
                closest = if_less(squared, closest, squared, closest)
            found = if_less(closest, least, lane + (leaf - start), found)
            least = if_less(closest, least, closest, least)
    return found


@inline
def rough_hint(leaves: np.ndarray, start: int, end: int, x: Any, y: Any, z: Any) -> Any:
    """The nearest of at most 64 points spread over a level."""
    found, least = splat(0), splat(np.inf)
    for leaf in range(start, end, LEAF * (1 + (end - start) // (64 * LEAF))):
        squared = _to_point(leaves, leaf + WIDTH // 2, x, y, z)
        found = if_less(squared, least, leaf + WIDTH // 2 - start, found)
        least = if_less(squared, least, squared, least)
    return found
