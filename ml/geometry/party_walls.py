"""The area in which the walls of two buildings stand against each other."""

from collections.abc import Iterator

import numpy as np
import shapely

from ml.geometry.walls import Bodies, Walls, read_walls
from ml.ranges import each_in

WIDEST_GAP = 0.1  # m, as for adjacent_count
MOST_ANGLE = np.radians(5)
SHORTEST = 0.01  # m: less is two corners that meet
AT_ONCE = 500_000  # pairs of walls


def shared_walls(bodies: Bodies, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of buildings, the shared area (NaN if a height is unknown) and its length.

    A building paired with itself gives the area between its parts, counted once.
    """
    footprints = shapely.from_wkb(bodies.footprint)
    walls = read_walls(bodies, footprints)
    # Where a ground is unknown, the two are taken to stand level.
    step = np.nan_to_num(bodies.ground_z[b] - bodies.ground_z[a])
    area, length = np.zeros(len(a)), np.zeros(len(a))
    for pair, one, other in _candidates(walls, shapely.bounds(footprints), a, b):
        parallel = abs(_dot(walls.along[one], walls.along[other])) > np.cos(MOST_ANGLE)
        parallel &= (a != b)[pair] | (one < other)
        pair, one, other = pair[parallel], one[parallel], other[parallel]
        overlap = _common_length(walls, one, other)
        pair, one, other, overlap = (each[overlap > 0] for each in (pair, one, other, overlap))
        area += np.bincount(pair, _common_area(walls, one, other, step[pair]), len(a))
        length += np.bincount(pair, overlap, len(a))
    # One building drawn twice, or inside another, has walls in common but is no neighbour.
    x, y = shapely.get_coordinates(shapely.point_on_surface(footprints)).T
    inside = shapely.contains_xy(footprints[a], x[b], y[b])
    inside |= shapely.contains_xy(footprints[b], x[a], y[a])
    doubled = inside & (a != b)
    return np.where(doubled, 0, area), np.where(doubled, 0, length)


def _candidates(
    walls: Walls, boxes: np.ndarray, a: np.ndarray, b: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Each wall of a that reaches b's box, with each wall of b that reaches a's."""
    end = walls.start + walls.along * walls.length[:, None]
    low, high = np.minimum(walls.start, end) - WIDEST_GAP, np.maximum(walls.start, end) + WIDEST_GAP
    starts = np.searchsorted(walls.building, np.arange(len(boxes) + 1))

    def reaching(own: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pair, wall = each_in(starts[own], starts[own + 1])
        box = boxes[other[pair]]
        near = ((low[wall] <= box[:, 2:]) & (high[wall] >= box[:, :2])).all(axis=1)
        return pair[near], wall[near]

    (pair, ones), (other_pair, others) = reaching(a, b), reaching(b, a)
    first, last = np.searchsorted(other_pair, pair), np.searchsorted(other_pair, pair, "right")
    cuts = np.flatnonzero(np.diff(np.cumsum(last - first) // AT_ONCE)) + 1
    for some in np.split(np.arange(len(pair)), cuts):
        which, other = each_in(first[some], last[some])
        yield pair[some[which]], ones[some[which]], others[other]


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[:, 0] * b[:, 0] + a[:, 1] * b[:, 1]


def _in_line(walls: Walls, one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What is u along the other wall is `shift + scale * u` along the one."""
    along = walls.along[one]
    return _dot(walls.start[other] - walls.start[one], along), _dot(walls.along[other], along)


def _common_length(walls: Walls, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """How far two near-parallel walls run side by side: 0 if they are apart at the middle of it."""
    shift, scale = _in_line(walls, one, other)
    ends = np.clip([shift, shift + scale * walls.length[other]], 0, walls.length[one])
    middle = walls.start[one] + walls.along[one] * ends.mean(axis=0)[:, None]
    gap = abs(_dot(middle - walls.start[other], walls.along[other][:, ::-1] * [-1, 1]))
    length = abs(ends[1] - ends[0])
    return np.where((gap <= WIDEST_GAP + 1e-6) & (length > SHORTEST), length, 0)


def _common_area(walls: Walls, one: np.ndarray, other: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Exact for any outline, gables and holes included.

    A polygon is the signed sum of the strips below its edges. So the overlap of two is the signed
    sum, over all pairs of edges, of the area below both.
    """
    shift, scale = _in_line(walls, one, other)
    pair, i = each_in(walls.first[one], walls.last[one])
    which, j = each_in(walls.first[other[pair]], walls.last[other[pair]])
    pair, p, q = pair[which], walls.rim[i[which]], walls.rim[j]
    q[:, :, 0] = shift[pair, None] + scale[pair, None] * q[:, :, 0]
    q[:, :, 1] += step[pair, None]
    (p0, p1), (q0, q1) = p.transpose(1, 2, 0), q.transpose(1, 2, 0)
    left = np.maximum(np.minimum(p0[0], p1[0]), np.minimum(q0[0], q1[0]))
    right = np.minimum(np.maximum(p0[0], p1[0]), np.maximum(q0[0], q1[0]))
    ends = np.array([left, np.maximum(left, right)])
    zp, zq = (a[1] + (ends - a[0]) / (b[0] - a[0]) * (b[1] - a[1]) for a, b in ((p0, p1), (q0, q1)))
    # The lower of two is their mean less half their distance, which is 0 where they cross.
    d0, d1 = zp - zq
    whole = abs(d0) + abs(d1)
    distance = np.divide(d0**2 + d1**2, whole, out=whole.copy(), where=d0 * d1 < 0) / 2
    below = (ends[1] - ends[0]) * ((zp + zq).mean(axis=0) - distance) / 2
    signed = np.sign((p1[0] - p0[0]) * (q1[0] - q0[0])) * below
    return abs(np.bincount(pair, signed, len(one)))
