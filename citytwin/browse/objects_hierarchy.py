"""The dissimilarity matrix and the dendrogram, for a run of places among the leaves."""

import numpy as np
import pandas as pd

from citytwin.browse.state import reading
from citytwin.twin import Twin

MOST_CELLS = 480  # along a side
MOST_MERGES = 400


def matrix(twin: Twin, first: int, last: int, most: int = MOST_CELLS) -> np.ndarray:
    """Dissimilarities in dendrogram order; infinite above the ceiling.

    With many objects a cell is the mean of a block of pairs, in which those above the ceiling
    count as the ceiling. It is infinite if they all are.
    """
    count = last - first + 1
    side = min(count, most)
    with reading(twin) as con:
        (ceiling,) = con.execute("SELECT ceiling FROM object_comparison").fetchall()[0]
        cells = con.sql(f"""
            WITH places AS (
                SELECT object_id, (position - {first:d}) * {side} // {count} AS cell
                FROM object_hierarchy WHERE position BETWEEN {first:d} AND {last:d}
            )
            SELECT a.cell AS a, b.cell AS b, count(*) AS pairs, sum(rmse) AS total
            FROM object_distances
            JOIN places AS a ON a.object_id = object_a
            JOIN places AS b ON b.object_id = object_b
            WHERE rmse <= '{ceiling or "inf"}'::DOUBLE
            GROUP BY ALL
        """).fetchnumpy()
    known, total = np.zeros((2, side, side))
    known[cells["a"], cells["b"]], total[cells["a"], cells["b"]] = cells["pairs"], cells["total"]
    sizes = np.bincount(np.arange(count) * side // count)
    known, total = known + known.T + np.diag(sizes), total + total.T
    pairs = np.outer(sizes, sizes)
    return np.where(known > 0, (total + (pairs - known) * (ceiling or 0)) / pairs, np.inf)


def dendrogram(leaves: pd.DataFrame, most: int = MOST_MERGES) -> pd.DataFrame:
    """The highest merges among objects with `position` and `joins_at`, each as a bracket.

    A bracket stands on (left, left_foot) and (right, right_foot). `object_id` is one below it.
    """
    leaves = leaves.sort_values("position")
    joins = leaves["joins_at"].to_numpy(float, na_value=np.nan)
    gaps = [int(gap) for gap in np.argsort(joins, kind="stable") if gap and joins[gap] >= 0]
    # A cluster is a run of leaves. Both of its ends know the other end, its middle and its top.
    runs = [(i, float(place), 0.0) for i, place in enumerate(leaves["position"])]
    brackets = []
    for rank, gap in enumerate(gaps):
        (start, left, left_foot), (end, right, right_foot) = runs[gap - 1], runs[gap]
        is_drawn = rank >= len(gaps) - most
        if is_drawn:
            brackets.append((leaves.index[gap], left, right, left_foot, right_foot, joins[gap]))
        top = ((left + right) / 2, joins[gap] if is_drawn else 0.0)
        runs[start], runs[end] = (end, *top), (start, *top)
    columns = ["object_id", "left", "right", "left_foot", "right_foot", "height"]
    return pd.DataFrame(brackets, columns=columns)
