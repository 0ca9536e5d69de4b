"""Join points into patches."""

import numpy as np


def find_patches(xyz, height, spacing, last_return, around):  # type: ignore[no-untyped-def]
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    _, first, voxel = np.unique(xyz // 200, axis=0, return_index=True, return_inverse=True)
    a, b = KDTree(xyz[first] // 200).query_pairs(2.5, output_type="ndarray").T
    graph = coo_array((np.ones(len(a)), (a, b)), shape=(len(first),) * 2)
    return connected_components(graph, directed=False)[1][voxel], voxel
