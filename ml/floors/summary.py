"""From a probability for each floor count to what is reported."""

import numpy as np

INTERVAL = 0.9
WRONG_RECORDS = 0.05  # the share assumed wrong before any is looked at
SLIPS = {1: 0.5, 2: 0.2, 3: 0.1}  # of wrong records, the share that is off by so many floors


def chance_of(chances: np.ndarray, floors: np.ndarray) -> np.ndarray:
    """Each row's probability of its own count; 0 for a count outside the table."""
    inside = (floors >= 1) & (floors <= chances.shape[1])
    columns = np.where(inside, floors - 1, 0).astype(np.int64)
    return chances[np.arange(len(floors)), columns] * inside


def likeliest(chances: np.ndarray) -> np.ndarray:
    """The most probable count near the median.

    For a tall building of unknown use, one floor can beat every other single count, and still be
    far less probable than "about five".
    """
    median = (chances.cumsum(axis=1) < 0.5).sum(axis=1, keepdims=True) + 1
    near = np.abs(np.arange(1, chances.shape[1] + 1) - median) <= 1 + median / 8
    return (chances * near).argmax(axis=1) + 1


def unrounded(chances: np.ndarray, floors: np.ndarray) -> np.ndarray:
    """The mean of the likeliest count and the two beside it. The far tails would distort it."""
    below, at, above = (chance_of(chances, floors + step) for step in (-1, 0, 1))
    return floors + np.clip((above - below) / (below + at + above), -0.499, 0.499)


def interval(chances: np.ndarray, floors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shortest run of counts that holds the prediction and INTERVAL of the probability."""
    low, high = floors.copy(), floors.copy()
    rows = np.arange(len(floors))
    below = np.pad(chances.cumsum(axis=1), ((0, 0), (1, 0)))
    for width in range(1, chances.shape[1] + 1):
        held = below[rows, width:] - below[rows, :-width]
        first = np.arange(1, held.shape[1] + 1)
        held *= (first <= floors[rows, None]) & (floors[rows, None] < first + width)
        low[rows] = held.argmax(axis=1) + 1
        high[rows] = low[rows] + width - 1
        rows = rows[held.max(axis=1) < INTERVAL]
        if not len(rows):
            break
    return low, high


def record_doubt(chances: np.ndarray, recorded: np.ndarray, is_other: np.ndarray) -> np.ndarray:
    """By Bayes' rule, the probability that each record is wrong. NaN where there is none."""
    # The model learned from records, so for a home its far tails are mostly the wrong ones.
    floors = likeliest(chances)
    gap = np.abs(recorded - floors) / (1 + floors / 8)
    right = chance_of(chances, recorded) / np.where(is_other, 1, np.maximum(gap, 1) ** 2)
    slip = sum(
        share / 2 * (chance_of(chances, recorded - off) + chance_of(chances, recorded + off))
        for off, share in SLIPS.items()
    )
    # The rest are another building's count, or a default: most often a small number.
    count = np.maximum(recorded, 1)
    blunder = (1 - sum(SLIPS.values())) * (1 - right) / (count * (count + 1))
    wrong = WRONG_RECORDS * (slip + blunder)
    return wrong / (wrong + (1 - WRONG_RECORDS) * right)
