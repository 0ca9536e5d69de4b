"""Cluster rooms, by the paper's recipe or by ours."""

import numpy as np

from ml.spaces.affinity import NotConverged, find_exemplars
from ml.spaces.scaling import Columns, paper_points, room_points

PAPER_PREFERENCE = -50.0
COST_PER_ROOM, LEAST_COST = 0.02, 1.0  # of a cluster, in squared distance
MOST_CLUSTERS = 14
DEARER, MOST_FAILURES = 1.15, 4
CANDIDATES = 400  # ample for so few clusters


def cluster_rooms(features: Columns, paper: bool, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The row of each room's exemplar, and their similarity."""
    if paper:
        points = paper_points(features)
        exemplars = find_exemplars(points, PAPER_PREFERENCE, seed)
    else:
        points = room_points(features)
        exemplars = few_exemplars(points, seed)
    return exemplars, 0 - np.square(points - points[exemplars]).sum(axis=1).round(6)


def room_preference(rooms: int) -> float:
    """It follows the number of rooms, so that repeating a floor adds no clusters."""
    return -max(LEAST_COST, COST_PER_ROOM * rooms)


def few_exemplars(points: np.ndarray, seed: int) -> np.ndarray:
    """Lower the preference until the messages settle, on few enough clusters to read as kinds."""
    preference, failures = room_preference(len(points)), 0
    while failures < MOST_FAILURES:
        try:
            exemplars = find_exemplars(points, preference, seed, CANDIDATES)
        except NotConverged:  # at a few preferences they circle whatever the damping
            preference, failures = preference * DEARER, failures + 1
            continue
        excess = len(np.unique(exemplars)) / MOST_CLUSTERS
        if excess <= 1:
            return exemplars
        preference *= max(DEARER, excess)
    raise NotConverged
