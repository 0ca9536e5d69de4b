"""Tell roofs from trees where a scan does not: roofs are locally flat."""

import numpy as np
from numba import njit

from ml.geometry.grid import Grid, row_of, span

FEWEST_NEIGHBOURS = 6
USUAL_NEIGHBOURS = 12  # the ball is sized to hold about this many
GROWTH = 2  # steps of one radius from a flat place
ROUGHEST = 0.1  # m, RMS distance from the plane: tiles and scanner noise stay below it


@njit(cache=True, nogil=True)
def is_on_a_plane(grid: Grid, i: int, radius: float) -> bool:
    """Whether the points in a ball around point i lie on one plane that is not a wall.

    A ball, not a column, so that a roof is still found under a tree.
    """
    x, y, z = grid.xyz[i, 0], grid.xyz[i, 1], grid.xyz[i, 2]
    n = sx = sy = sz = xx = xy = yy = xz = yz = zz = 0.0
    for row in range(row_of(grid, y - radius), row_of(grid, y + radius) + 1):
        first, end = span(grid, row, x - radius, x + radius)
        for j in range(first, end):
            dx, dy, dz = grid.xyz[j, 0] - x, grid.xyz[j, 1] - y, grid.xyz[j, 2] - z
            if dx * dx + dy * dy + dz * dz <= radius * radius:
                n, sx, sy, sz = n + 1, sx + dx, sy + dy, sz + dz
                xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
                xz, yz, zz = xz + dx * dz, yz + dy * dz, zz + dz * dz
    if n < FEWEST_NEIGHBOURS:
        return False
    xx, xy, yy = xx - sx * sx / n, xy - sx * sy / n, yy - sy * sy / n
    xz, yz, zz = xz - sx * sz / n, yz - sy * sz / n, zz - sz * sz / n
    determinant = xx * yy - xy * xy
    if determinant <= 0.02 * (xx + yy) ** 2:  # a line from above: a wall, a wire or a branch
        return False
    a, b = (xz * yy - yz * xy) / determinant, (yz * xx - xz * xy) / determinant
    return (zz - a * xz - b * yz) / (1 + a * a + b * b) / (n - 3) < ROUGHEST**2


@njit(cache=True, nogil=True)
def keep_planar(
    grid: Grid, found: np.ndarray, count: int, above: float, bounds: np.ndarray, rounds: np.ndarray
) -> int:
    """Narrow found[:count] to the roof points above an altitude, and count them.

    `rounds` is scratch space, a zero for each point of the grid, and is left so.
    """
    density = (count + 1) / ((bounds[2] - bounds[0]) * (bounds[3] - bounds[1]))
    radius = min(max((USUAL_NEIGHBOURS / (np.pi * density)) ** 0.5, 0.4), 3.0)
    for k in range(count):
        i = found[k]
        rounds[i] = grid.xyz[i, 2] > above and is_on_a_plane(grid, i, radius)
    # Ridges, dormers and edges are not flat, but they adjoin what is.
    for step in range(1, GROWTH + 1):
        for k in range(count):
            i = found[k]
            if not rounds[i] and grid.xyz[i, 2] > above and _adjoins(grid, i, radius, rounds, step):
                rounds[i] = step + 1
    kept = 0
    for k in range(count):
        i = found[k]
        found[kept] = i
        kept += rounds[i] > 0
        rounds[i] = 0
    return kept


@njit(cache=True, nogil=True)
def _adjoins(grid: Grid, i: int, radius: float, rounds: np.ndarray, step: int) -> bool:
    x, y, z = grid.xyz[i, 0], grid.xyz[i, 1], grid.xyz[i, 2]
    for row in range(row_of(grid, y - radius), row_of(grid, y + radius) + 1):
        first, end = span(grid, row, x - radius, x + radius)
        for j in range(first, end):
            if rounds[j] == step:
                dx, dy, dz = grid.xyz[j, 0] - x, grid.xyz[j, 1] - y, grid.xyz[j, 2] - z
                if dx * dx + dy * dy + dz * dz <= radius * radius:
                    return True
    return False
