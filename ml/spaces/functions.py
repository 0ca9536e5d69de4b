"""What a room is used for, judged from other rooms and never from its own label.

Two votes are added: kernel ridge regression on everything known of a room, and how near the most
alike room of each function is in a few plain traits. Both have an exact leave-one-out, at the cost
of one fit, because labels have no part in the distances.
"""

import re
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from ml.spaces.scaling import Columns, typical_if_unknown

PLAIN = (
    *("area", "width", "elongation", "height", "floor_level"),
    *("door_count", "window_count", "access1_count", "outer_wall_share"),
)
# Beyond the neighbours' mean area, the hundreds of moments only drown the rest.
UNUSED = re.compile(r".*_(perimeter_m\d|area_m[2-6])|relative_.*")
SMALL_SHARES = ("glazing", "betweenness")
LEAST_SPREAD = 0.02  # in logs, so that rounding in a constant column is not blown up
FURTHEST = 2.5  # standard deviations
PLACE_WEIGHT = 3.0
DECAY, RIDGE = 0.5, 0.03
SHARPNESS = 4.0
MOST_EXAMPLES = 2000  # the fit is cubic in them


class Rooms(NamedTuple):
    full: np.ndarray
    plain: np.ndarray

    def at(self, rows: np.ndarray) -> "Rooms":
        return Rooms(self.full[rows], self.plain[rows])


def describe(features: Columns, places: np.ndarray) -> Rooms:
    """`places` are on the plan, along the building's axes: like rooms flock and stack."""
    logs = {
        name: np.log1p(np.abs(values) * (10 if name in SMALL_SHARES else 1))
        for name, values in features.items()
        if not UNUSED.fullmatch(name)
    }
    plain = _standard(np.column_stack([logs[name] for name in PLAIN]))
    every = _standard(np.column_stack(list(logs.values()))).clip(-FURTHEST, FURTHEST)
    return Rooms(np.hstack([every, plain, PLACE_WEIGHT * _standard(places)]), plain)


def _standard(columns: np.ndarray) -> np.ndarray:
    filled = typical_if_unknown(columns)
    return (filled - filled.mean(axis=0)) / np.maximum(filled.std(axis=0), LEAST_SPREAD)


def choose_examples(labels: np.ndarray, seed: int) -> np.ndarray:
    """The rows to learn from: all of them, or as many of each function as there is room for."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    turn = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[np.argsort(turn, kind="stable")[:MOST_EXAMPLES]])


class Classifier:
    """Probabilities have a column for each of `functions`.

    What a row lacks of 1 is the chance of a function not yet seen: the share of examples that are
    alone in theirs (Good and Turing). It keeps a handful of names from giving a sure answer.
    """

    def __init__(self, examples: Rooms, labels: np.ndarray) -> None:
        self.functions, self._labels = np.unique(labels, return_inverse=True)
        self._examples = examples
        full, plain = (cdist(points, points, "cityblock") for points in examples)
        self._scales = full.mean() or 1.0, plain.mean() or 1.0
        inverse = np.linalg.inv(self._kernel(full) + RIDGE * np.eye(len(labels)))
        targets = np.eye(len(self.functions))[self._labels]
        self._weights = inverse @ targets
        np.fill_diagonal(plain, np.inf)
        left_out = targets - self._weights / inverse.diagonal()[:, None]
        self._counts = targets.sum(axis=0)
        # For each example, what a fit to all the others gives.
        self.held_out = self._probabilities(left_out, plain, self._counts - targets)

    def predict(self, rooms: Rooms) -> np.ndarray:
        full, plain = (cdist(a, b, "cityblock") for a, b in zip(rooms, self._examples, strict=True))
        return self._probabilities(self._kernel(full) @ self._weights, plain, self._counts[None])

    def _kernel(self, distances: np.ndarray) -> np.ndarray:
        return np.exp(-DECAY * distances / self._scales[0])

    def _probabilities(
        self, regressed: np.ndarray, plain: np.ndarray, counts: np.ndarray
    ) -> np.ndarray:
        order = np.argsort(self._labels)
        starts = np.searchsorted(self._labels[order], np.arange(len(self.functions)))
        nearest = np.minimum.reduceat(plain[:, order], starts, axis=1) / self._scales[1]
        unseen = (counts == 1).sum(axis=1) / (counts.sum(axis=1) + 1)
        return softmax(SHARPNESS * (regressed - nearest), axis=1) * (1 - unseen[:, None])


def mislabel_scores(chances: np.ndarray, own: np.ndarray, namesakes: np.ndarray) -> np.ndarray:
    """0 to 1. `own` marks the columns that agree with each room's label.

    Few namesakes say little of what a name means, least of all in a model full of one-off names.
    A room without any has nothing to be compared with, and stays in the lower half.
    """
    seen = chances.sum(axis=1)
    evidence = np.where(namesakes > 0, 1 - (1 - seen) / np.maximum(namesakes, 1), 0.5)
    return evidence * (chances * (1 - own)).sum(axis=1) / seen
