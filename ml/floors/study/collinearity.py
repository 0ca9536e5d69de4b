"""Which features say the same thing: the paper's Table 5 and Figure 9."""

import numpy as np
import pandas as pd

CUT = 0.4  # the paper's: features that join below this distance are one cluster
EXPLAINED = 1e-9  # with less of its variance left than this, a feature is a sum of the others


def correlations(matrix: pd.DataFrame) -> np.ndarray:
    """Pearson's. A constant column correlates with nothing but itself."""
    values = matrix.corr().fillna(0).to_numpy(copy=True)
    np.fill_diagonal(values, 1)
    return values


def variance_inflation(matrix: pd.DataFrame) -> np.ndarray:
    """1 / (1 - R²) of each column on the others; infinite where they determine it."""
    # By least squares, as the matrix has no inverse when a LoD1 roof is just the footprint.
    r = correlations(matrix)
    factors = []
    for i, others in enumerate(~np.eye(len(r), dtype=bool)):
        weights = np.linalg.lstsq(r[np.ix_(others, others)], r[others, i])[0]
        left = 1 - r[others, i] @ weights
        factors.append(1 / left if left > EXPLAINED else np.inf)
    return np.array(factors)


def ward_clusters(matrix: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """Each column's cluster, and the merges in SciPy's numbering, on 1 - |correlation|."""
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import squareform

    names = dict(enumerate(matrix.columns))
    linkage, clusters = np.empty((0, 4)), np.ones(len(names), dtype=np.int64)
    if len(names) > 1:
        linkage = ward(squareform(np.maximum(1 - np.abs(correlations(matrix)), 0), checks=False))
        clusters = fcluster(linkage, CUT, criterion="distance")
    left, right = linkage[:, :2].T.astype(np.int64)
    merges = pd.DataFrame(
        {
            "node": len(names) + np.arange(len(linkage)),
            "left_node": left,
            "right_node": right,
            "left_feature": [names.get(node) for node in left],
            "right_feature": [names.get(node) for node in right],
            "distance": linkage[:, 2],
            "features": linkage[:, 3].astype(np.int64),
        }
    )
    return pd.Series(clusters, matrix.columns), merges
