"""The two ways to hold records out: by district, and as the paper does."""

import numpy as np

from ml.floors.predict import FOLDS

BLOCK_SIDES = (50_000, 20_000, 10_000, 5000, 2000, 1000, 500, 250, 100, 50)  # m
LARGEST_BLOCK = 1 / (2 * FOLDS)  # of the records; larger ones cannot be dealt out evenly
TEST_EVERY = 5  # 20%


def district_folds(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, int]:
    """Each row's fold, from 1, and the side of the largest square blocks that balance them."""
    for side in BLOCK_SIDES:
        cells = np.floor(x / side) + 1j * np.floor(y / side)  # complex numbers sort fast as pairs
        _, block, sizes = np.unique(cells, return_inverse=True, return_counts=True)
        if sizes.max() <= LARGEST_BLOCK * len(x):
            break
    fold_of, held = np.zeros(len(sizes), dtype=np.int64), np.zeros(FOLDS)
    for each in np.argsort(-sizes, kind="stable"):
        fold_of[each] = held.argmin()
        held[fold_of[each]] += sizes[each]
    return fold_of[block] + 1, side


def stratified_test_rows(height: np.ndarray, seed: int) -> np.ndarray:
    """Whether each row is a test row: one at random from every five that are next in height."""
    random = np.random.default_rng(seed)
    order = np.lexsort((random.random(len(height)), height))
    starts = np.arange(0, len(height), TEST_EVERY)
    picks = starts + random.integers(TEST_EVERY, size=len(starts))
    is_test = np.zeros(len(height), dtype=bool)
    is_test[order[picks[picks < len(height)]]] = True
    return is_test
