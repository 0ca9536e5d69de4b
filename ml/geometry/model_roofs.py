"""The shape and the heights of roofs, from the faces of their 3D models."""

import numpy as np

from ml.geometry.faces import Faces, least, total
from ml.geometry.roof_shapes import (
    FLAT,
    FLATTEST_SLANT,
    LEAST_SLANTED_SHARE,
    LOWEST_STEP,
    RIDGE_QUANTILE,
    SLANTED,
    STEPPED,
    STEPPED_EAVE_QUANTILE,
)

BELOW_RIDGE = 0.1  # m: a gable wall that ends a little short of the ridge is no eave
HALVINGS = 22  # finds a level on a 400 m tower to 0.1 mm
LEAST_SLOPE = 1e-6  # given to level faces, so that one formula serves all


def roof_faces(faces: Faces) -> np.ndarray:
    """Those that cover some ground: dormers' cheeks are often labelled as roof too."""
    return (faces.kind == "R") & (np.abs(faces.normal[:, 2]) > 0.01)


def shape_codes(faces: Faces) -> np.ndarray:
    """FLAT, STEPPED or SLANTED, or NaN for a building with no roof."""
    roof, upward = roof_faces(faces), np.abs(faces.normal[:, 2])
    slants = np.hypot(faces.normal[:, 0], faces.normal[:, 1]) > FLATTEST_SLANT * upward
    plan = faces.area * upward * roof
    whole = total(faces, plan)
    slanted = total(faces, plan * slants) >= LEAST_SLANTED_SHARE * whole
    stepped = _has_a_step(faces, roof & ~slants)
    return np.select([whole == 0, slanted, stepped], [np.nan, SLANTED, STEPPED], FLAT)


def ridge_minus_eave(faces: Faces, codes: np.ndarray) -> np.ndarray:
    """As in Roy et al.'s code: the eave is a quantile of the distinct wall tops below the ridge."""
    roof, top = roof_faces(faces), faces.high[:, 2]
    ridge = _quantiles(top[roof], faces.building[roof], np.full(len(codes), RIDGE_QUANTILE))
    wall = (faces.kind == "W") & (top < ridge[faces.building] - BELOW_RIDGE)
    owner, tops = faces.building[wall], top[wall]
    _, distinct = np.unique(owner + 1j * tops.round(2), return_index=True)
    shares = np.where(codes == STEPPED, STEPPED_EAVE_QUANTILE, 0.5)
    eave = _quantiles(tops[distinct], owner[distinct], shares)
    eave = np.where(np.isnan(eave), least(faces, faces.low[:, 2], roof), eave)  # walls are missing
    return np.where(codes == FLAT, 0.0, ridge - eave)


def roof_levels(faces: Faces, shares: tuple[float, ...]) -> list[np.ndarray]:
    """The lowest z of each roof, the z below which each share of its plan lies, and the highest.

    By Green's theorem, a face's plan area below z = t is the integral around it of
    min(z - t, 0) / slope, over the distance along its contours. That is bisected for t.
    """
    roof = roof_faces(faces)
    lowest, highest = least(faces, faces.low[:, 2], roof), -least(faces, -faces.high[:, 2], roof)
    face = np.repeat(np.arange(len(roof)), np.diff(faces.starts))
    edges, face = faces.edges[roof[face]], face[roof[face]]
    normal, owner = faces.normal[face], faces.building[face]
    uphill = -normal[:, :2] / normal[:, 2:]
    uphill[np.hypot(*uphill.T) < LEAST_SLOPE] = LEAST_SLOPE, 0
    offsets = edges[:, :, :2] - faces.centre[face, None, :2]
    z = faces.centre[face, 2:] + (offsets * uphill[:, None]).sum(axis=2)
    foot, head = z.min(axis=1), z.max(axis=1)
    dx, dy = (offsets[:, 1] - offsets[:, 0]).T
    weight = (uphill[:, 0] * dy - uphill[:, 1] * dx) / (uphill**2).sum(axis=1)
    weight *= np.sign(normal[:, 2])
    rise = np.maximum(head - foot, 1e-300)
    whole = total(faces, faces.area * np.abs(faces.normal[:, 2]) * roof)

    def level(share: float) -> np.ndarray:
        low, high = lowest, highest
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            a, b = np.minimum(foot - middle[owner], 0), np.minimum(head - middle[owner], 0)
            sunk = np.where(b < 0, 1, np.minimum(-a, rise) / rise)  # the share of the edge below
            enough = np.bincount(owner, weight * sunk * (a + b) / 2, len(whole)) >= share * whole
            low, high = np.where(enough, low, middle), np.where(enough, middle, high)
        return high

    return [lowest, *map(level, shares), highest]


def _has_a_step(faces: Faces, among: np.ndarray) -> np.ndarray:
    """Whether some band of LOWEST_STEP, between two of the faces, is reached by none of them."""
    owner, low, high = faces.building[among], faces.low[among, 2], faces.high[among, 2]
    # Sorted apart, the k-th top lies below the next bottom only where no face spans the two.
    low, high = low[np.lexsort((low, owner))], high[np.lexsort((high, owner))]
    steps = (owner[1:] == owner[:-1]) & (low[1:] - high[:-1] >= LOWEST_STEP)
    return np.bincount(owner[1:][steps], minlength=len(faces.origin)) > 0


def _quantiles(values: np.ndarray, group: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """numpy's linear quantile of each group, at that group's share. NaN for an empty one."""
    counts = np.bincount(group, minlength=len(shares))
    ordered = np.append(values[np.lexsort((values, group))], np.nan)
    position = shares * (counts - 1)
    first = np.cumsum(counts) - counts
    below, above = (
        ordered[np.where(counts > 0, first + rank.astype(int), -1)]
        for rank in (np.floor(position), np.ceil(position))
    )
    return below + position % 1 * (above - below)
