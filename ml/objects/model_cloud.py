"""A CAD model as the points that an object made from its aerial scan could have."""

import numpy as np
from scipy import ndimage

from ml.objects.segment import CLEARANCE
from ml.objects.supervoxels import FINEST_SPACING, TOUCH
from ml.objects.visible import seen_from_above

FINER = 2.5  # than the scan, whose pulses can land on steep sides that one grid would miss
MOST_RAYS = 100_000
LEAST_PIECE = 0.05  # of the points
REJOINED = 0.7  # m: nearer pieces mostly end up in the object
TOUCHING = np.ones((3, 3, 3))


def model_cloud(vertices: np.ndarray, faces: np.ndarray, spacing: float) -> np.ndarray:
    """Its top, less what segmentation would lose: parts near the ground, and loose ledges."""
    step = max(spacing / FINER, np.sqrt(np.ptp(vertices[:, :2], axis=0).prod() / MOST_RAYS))
    points = seen_from_above(vertices, faces, step)
    side = TOUCH * max(spacing, FINEST_SPACING / 1000) / 1.5  # of voxels whose points then touch
    voxels = tuple(((points - points.min(axis=0)) / side).astype(int).T)
    counts = np.zeros([axis.max() + 1 for axis in voxels], dtype=int)
    np.add.at(counts, voxels, points[:, 2] > CLEARANCE)
    pieces, _ = ndimage.label(counts >= FINER**2 / 2, TOUCHING)  # where a pulse is likely to land
    sizes = np.bincount(pieces.ravel(), counts.ravel())
    is_large = (pieces > 0) & (sizes >= LEAST_PIECE * len(points))[pieces]
    body = ndimage.binary_dilation(is_large, TOUCHING, iterations=round(REJOINED / side) or 1)
    kept = body[voxels] & (points[:, 2] > CLEARANCE)
    return points[kept] if kept.mean() > 0.5 else points  # a pole or a mat has no such body
