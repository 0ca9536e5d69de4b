"""Say in words what sets each cluster of rooms apart."""

import numpy as np

from ml.spaces.scaling import Columns

SHARED_BY = 0.75  # of a cluster's rooms, at least
MOST_PHRASES = 5


def describe_clusters(features: Columns, clusters: np.ndarray) -> list[str]:
    """For clusters 1, 2, ...: what most members share, by how much rarer it is among all rooms."""
    topics = _topics(features)
    sizes = np.bincount(clusters)[1:]
    found: list[list[tuple[float, str]]] = [[] for _ in sizes]
    for phrases in topics:
        holds = np.array(list(phrases.values()))
        share = np.array([np.bincount(clusters, each)[1:] for each in holds]) / sizes
        lift = np.where(share >= SHARED_BY, share - holds.mean(axis=1, keepdims=True), -1)
        for cluster, best in enumerate(lift.argmax(axis=0)):
            if lift[best, cluster] >= 0:
                found[cluster].append((lift[best, cluster], list(phrases)[best]))
    ranked = (sorted(each, key=lambda pair: -pair[0])[:MOST_PHRASES] for each in found)
    return [", ".join(phrase for _, phrase in each) or "mixed" for each in ranked]


def _topics(f: Columns) -> list[dict[str, np.ndarray]]:
    """The rooms of which each phrase is true. A description takes one phrase a topic at most."""
    area, doors, level = f["area"], f["door_count"], f["relative_level"]
    has_shape = np.isfinite(f["convexity"])  # without one, its doors may only be unknown
    return [
        {
            "no geometry": ~has_shape,
            "tiny": area < 6,
            "small": area < 15,
            "medium-sized": (area >= 12) & (area < 40),
            "large": area >= 30,
            "very large": area >= 100,
        },
        {"long and narrow": f["elongation"] >= 4, "nearly square": f["elongation"] <= 1.4},
        {"irregular": f["convexity"] < 0.85},
        {"tall": f["relative_height"] > 1.3, "low ceiling": f["relative_height"] < 0.8},
        {
            "no door": (doors == 0) & has_shape,
            "one door": doors == 1,
            "two doors": doors == 2,
            "several doors": doors >= 2,
            "many doors": doors >= 5,
        },
        {
            "windows": f["outer_window_count"] > 0,
            "no windows": (f["outer_window_count"] == 0) & has_shape,
        },
        {
            "basement": f["entrance_level"] < 0,
            "entrance floor": f["entrance_level"] == 0,
            "high floor": (level >= 2 / 3) & (f["floor_level"] >= 3),
            "top floor": level == 1,
        },
        {
            "has stairs": f["stair_depth"] == 0,
            "near the stairs": (f["stair_depth"] >= 1) & (f["stair_depth"] <= 2),
            "far from the stairs": f["stair_depth"] >= 4,
        },
        {"has an entrance": f["entrance_count"] > 0},
        {"open to a neighbour": f["virtual_count"] > 0},
        {
            "no way to other rooms": (f["access1_count"] == 0) & has_shape,
            "dead end": f["access1_count"] == 1,
            "on many routes": f["betweenness"] >= 0.1,
        },
    ]
