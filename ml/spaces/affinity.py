"""Affinity propagation that stands repeated rows and any number of them."""

import warnings

import numpy as np
from sklearn.cluster import affinity_propagation, kmeans_plusplus
from sklearn.metrics import pairwise_distances, pairwise_distances_argmin

MOST_CANDIDATES = 1000  # time and memory grow with its square
# Damping, iterations, and the relative noise that settles ties between equally good exemplars.
ATTEMPTS = ((0.9, 600, 1e-6), (0.95, 1500, 1e-3), (0.98, 4000, 1e-2))
DECIMALS = 9  # rows that agree to as many are one row


class NotConverged(Exception):
    """The exemplars were still changing after the last attempt."""


def find_exemplars(
    points: np.ndarray, preference: float, seed: int, most: int = MOST_CANDIDATES
) -> np.ndarray:
    """For each row, the row of its exemplar. Similarity is minus the squared distance.

    Equal rows pass messages as one, which counts as often as it occurs: left apart, they tie and
    each becomes a cluster. Among more than `most` different rows, a well-spread `most` stand in
    for those nearest to them in the same way. Of equal rows, the first is the exemplar.
    """
    distinct, first, row_of, weights = np.unique(
        points.round(DECIMALS), axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    if len(distinct) == 1:
        return first[row_of]
    distinct -= np.median(distinct, axis=0)  # distances are worked out from dot products
    candidates, stands_for = _candidates(distinct, weights, most, seed)
    chosen = candidates[_pass_messages(distinct[candidates], stands_for, preference, seed)]
    if len(candidates) < len(distinct):
        chosen = _most_central(distinct, weights, chosen)
    return first[_nearest(distinct, chosen)][row_of]


def _candidates(
    points: np.ndarray, weights: np.ndarray, most: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Rows that may be exemplars, and how many rows each stands for."""
    if len(points) <= most:
        return np.arange(len(points)), weights
    rows = kmeans_plusplus(
        points, most, sample_weight=weights.astype(float), random_state=seed, n_local_trials=1
    )[1]
    rows = np.unique(rows)
    return rows, np.bincount(_nearest(points, rows), weights)[rows]


def _pass_messages(
    points: np.ndarray, weights: np.ndarray, preference: float, seed: int
) -> np.ndarray:
    similarity = -weights[:, None] * pairwise_distances(points, metric="sqeuclidean")
    # Messages settle slowly or never where one exemplar is plainly enough.
    alone = similarity.sum(axis=0)
    if preference <= alone.max():
        return alone.argmax(keepdims=True)
    random = np.random.default_rng(seed)
    for damping, iterations, noise in ATTEMPTS:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the count of iterations tells the same
            exemplars, _, used = affinity_propagation(
                similarity * random.normal(1, noise, similarity.shape),
                preference=preference,
                damping=damping,
                max_iter=iterations,
                convergence_iter=round(5 / (1 - damping)),  # damped messages change slowly
                random_state=seed,
                return_n_iter=True,
            )
        if used < iterations:
            return np.asarray(exemplars)
    raise NotConverged


def _nearest(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    nearest = rows[pairwise_distances_argmin(points, points[rows])]
    nearest[rows] = rows
    return nearest


def _most_central(points: np.ndarray, weights: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Each cluster's best exemplar among all its members, which is the nearest to their mean."""
    nearest = _nearest(points, chosen)
    central = []
    for exemplar in chosen:
        members = np.flatnonzero(nearest == exemplar)
        mean = np.average(points[members], axis=0, weights=weights[members])
        central.append(members[np.square(points[members] - mean).sum(axis=1).argmin()])
    return np.array(central)


def numbered_by_size(exemplars: np.ndarray) -> np.ndarray:
    """Each row's cluster, from 1 for the largest."""
    _, cluster, sizes = np.unique(exemplars, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[cluster] + 1
