"""What an aerial scanner sees of a mesh: the first hit of rays that come straight down."""

import numba
import numpy as np

FEWEST_POINTS = 4
ON_EDGE = 1e-9  # of a triangle, so that no ray slips between two neighbours


def seen_from_above(vertices: np.ndarray, faces: np.ndarray, spacing: float) -> np.ndarray:
    """The mesh's top on a grid centred on it. One that slips between the rays gives its tip."""
    vertices = np.asarray(vertices, dtype=np.float64)
    low, high = vertices[:, :2].min(axis=0), vertices[:, :2].max(axis=0)
    cells = np.maximum(np.round((high - low) / spacing), 1).astype(int)
    corner = (low + high - cells * spacing) / 2
    rays = corner + spacing * (np.moveaxis(np.indices(tuple(cells)), 0, -1) + 0.5)
    z, face = first_hits(vertices, faces, rays, corner, spacing)
    points = np.column_stack([rays[face >= 0], z[face >= 0]])
    if len(points) >= FEWEST_POINTS:
        return points
    distinct = np.unique(vertices, axis=0)
    highest = np.argsort(-distinct[:, 2], kind="stable")[: FEWEST_POINTS - len(points)]
    return np.vstack([points, distinct[highest]])


def first_hits(
    vertices: np.ndarray, faces: np.ndarray, rays: np.ndarray, corner: np.ndarray, spacing: float
) -> tuple[np.ndarray, np.ndarray]:
    """The altitude and the face that each ray hits first; -inf and -1 for a miss.

    `rays[i, j]` is an (x, y) anywhere in cell i east, j north, of a grid that starts at `corner`.
    """
    in_cells = (vertices - [*corner, 0]) / [spacing, spacing, 1]
    z, face = np.full(rays.shape[:2], -np.inf), np.full(rays.shape[:2], -1)
    _rasterise(
        np.ascontiguousarray(in_cells),
        np.array(faces, dtype=np.int64, order="C"),
        np.ascontiguousarray((rays - corner) / spacing),
        z,
        face,
    )
    return z, face


@numba.njit(cache=True, nogil=True)
def _rasterise(
    vertices: np.ndarray, faces: np.ndarray, rays: np.ndarray, top: np.ndarray, hit: np.ndarray
) -> None:
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        x, y, z = vertices[a, 0], vertices[a, 1], vertices[a, 2]
        bx, by, bz = vertices[b, 0] - x, vertices[b, 1] - y, vertices[b, 2] - z
        cx, cy, cz = vertices[c, 0] - x, vertices[c, 1] - y, vertices[c, 2] - z
        area = bx * cy - by * cx
        if abs(area) < 1e-14:  # upright: seen edge on
            continue
        west, east = int(x + min(0.0, bx, cx)), int(x + max(0.0, bx, cx))
        south, north = int(y + min(0.0, by, cy)), int(y + max(0.0, by, cy))
        for i in range(max(west, 0), min(east + 1, top.shape[0])):
            for j in range(max(south, 0), min(north + 1, top.shape[1])):
                dx, dy = rays[i, j, 0] - x, rays[i, j, 1] - y
                u, v = (dx * cy - dy * cx) / area, (bx * dy - by * dx) / area
                level = z + u * bz + v * cz
                if min(u, v, 1 - u - v) >= -ON_EDGE and level > top[i, j]:
                    top[i, j], hit[i, j] = level, face
