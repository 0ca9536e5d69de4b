"""Count the faces that lines of voxels pass through."""

from typing import NamedTuple

import numpy as np
from numba import njit


class Gridded(NamedTuple):
    """As in Faces, with a voxel for the unit of length."""

    edges: np.ndarray
    starts: np.ndarray
    normal: np.ndarray
    centre: np.ndarray


def windings(faces: Gridded, chosen: np.ndarray, shape: np.ndarray, axis: int) -> np.ndarray:
    """Faces entered less faces left on the way to each voxel, and in one more layer, beyond all.

    The lines run along `axis`, which comes first in the result.
    """
    order = [axis, *(other for other in range(3) if other != axis)]
    counts = np.zeros((shape[axis] + 1, *shape[order[1:]]), np.int8)
    edges, normal, centre = (
        np.ascontiguousarray(array[..., order])
        for array in (faces.edges, faces.normal, faces.centre)
    )
    _cross(edges, faces.starts, normal, centre, chosen, counts)
    return counts


@njit(cache=True, nogil=True)
def _cross(
    edges: np.ndarray,
    starts: np.ndarray,
    normal: np.ndarray,
    centre: np.ndarray,
    chosen: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Fill `counts` along its first axis. Voxel (k, i, j) is centred at (k, i, j) + 0.5."""
    layers, rows, columns = counts.shape
    borders = np.zeros(columns + 1, dtype=np.bool_)
    for f in chosen:
        if abs(normal[f, 0]) < 1e-12:
            continue
        for i in range(rows):
            u, first, end = i + 0.5, columns, 0
            for e in range(starts[f], starts[f + 1]):
                # In one order of its ends, so that two faces that share an edge round it alike.
                a = int(edges[e, 0, 1] > edges[e, 1, 1])
                u0, u1 = edges[e, a, 1], edges[e, 1 - a, 1]
                if u0 <= u < u1:
                    v0, v1 = edges[e, a, 2], edges[e, 1 - a, 2]
                    j = min(max(int(v0 + (u - u0) / (u1 - u0) * (v1 - v0) + 0.5), 0), columns)
                    borders[j] = not borders[j]
                    first, end = min(first, j), max(end, j + 1)
            on_face = False
            for j in range(first, end):
                on_face, borders[j] = on_face != borders[j], False
                if on_face:
                    du, dv = u - centre[f, 1], j + 0.5 - centre[f, 2]
                    depth = centre[f, 0] - (du * normal[f, 1] + dv * normal[f, 2]) / normal[f, 0]
                    k = int(min(max(depth + 0.5, 0.0), layers - 1.0))
                    counts[k, i, j] += 1 if normal[f, 0] < 0 else -1
    for k in range(1, layers):
        for i in range(rows):
            for j in range(columns):
                counts[k, i, j] += counts[k - 1, i, j]
