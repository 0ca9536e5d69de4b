"""The connected parts of a graph that is given as pairs."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def components(a: np.ndarray, b: np.ndarray, count: int) -> np.ndarray:
    """A number for each of `count` nodes, shared by those that the links from a to b connect."""
    graph = coo_array((np.ones(len(a)), (a, b)), shape=(count, count))
    return connected_components(graph, directed=False)[1]
