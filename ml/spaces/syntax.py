"""Space-syntax measures of one model's access graph (Hillier and Hanson, 1984)."""

import networkx as nx
import numpy as np
from scipy.sparse.csgraph import dijkstra

EXACT_UP_TO, SAMPLE = 1000, 300  # rooms; in larger models, betweenness follows a sample's walks
SOURCES_AT_ONCE = 256  # bounds the memory of the distances


def syntax_measures(
    pairs: np.ndarray, has_entrance: np.ndarray, has_stair: np.ndarray, seed: int
) -> dict[str, np.ndarray]:
    """`pairs` are the rows of rooms between which one can walk. Unknown is NaN."""
    count = len(has_entrance)
    graph = nx.empty_graph(count)
    graph.add_edges_from(sorted(pairs.tolist()))
    sample = SAMPLE if count > EXACT_UP_TO else None
    between = nx.betweenness_centrality(graph, k=sample, seed=seed)
    reached, mean_depth = _mean_depth(graph)
    return {
        "depth": _steps_from(graph, has_entrance),
        "stair_depth": _steps_from(graph, has_stair),
        "mean_depth": mean_depth,
        "integration": _integration(reached, mean_depth),
        "control": np.array([sum(1 / len(graph[b]) for b in graph[a]) for a in graph], float),
        "betweenness": np.array([between[room] for room in graph], float),
    }


def _steps_from(graph: nx.Graph, is_start: np.ndarray) -> np.ndarray:
    steps = np.full(len(graph), np.nan)
    for depth, rooms in enumerate(nx.bfs_layers(graph, np.flatnonzero(is_start).tolist())):
        steps[rooms] = depth
    return steps


def _mean_depth(graph: nx.Graph) -> tuple[np.ndarray, np.ndarray]:
    """The size of each room's connected part, and the mean steps to the others in it."""
    links = nx.to_scipy_sparse_array(graph, dtype=float)
    reached, total = np.empty((2, len(graph)))
    for start in range(0, len(graph), SOURCES_AT_ONCE):
        rooms = np.arange(start, min(start + SOURCES_AT_ONCE, len(graph)))
        steps = dijkstra(links, indices=rooms, unweighted=True)
        reached[rooms] = np.isfinite(steps).sum(axis=1)
        total[rooms] = steps.sum(axis=1, where=np.isfinite(steps))
    return reached, total / np.where(reached > 1, reached - 1, np.nan)


def _integration(reached: np.ndarray, mean_depth: np.ndarray) -> np.ndarray:
    """The asymmetry of a diamond-shaped graph of as many rooms, over the room's own."""
    k = np.where(mean_depth > 1, reached, np.nan)
    diamond = 2 * (k * (np.log2((k + 2) / 3) - 1) + 1) / ((k - 1) * (k - 2))
    return diamond / (2 * (mean_depth - 1) / (k - 2))
