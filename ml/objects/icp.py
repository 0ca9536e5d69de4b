"""Point-to-point ICP from one start, with quasi-Newton steps.

A pose is a 3 x 4 matrix from the source's frame to the target's. A step is a shift and a small
turn in the source's frame, where the inertia matrix is diagonal: so plain ICP's step needs no
SVD, and BFGS learns from there how much further to go.
"""

import numpy as np

from ml.objects.kernels import inline, kernel
from ml.objects.lanes import WIDTH, gather, load, splat, store, total
from ml.objects.nearest import nearest, rough_hint
from ml.objects.pyramids import LEAF, WEIGHT, X, Y, Z

# Rows of the scratch matrix, after the six of the inverse Hessian: the scale of a plain ICP step;
# the gradient at the best pose, and at the one just tried; the next step; the change of gradient
# over the last step; and that change times the inverse Hessian.
PLAIN, SLOPE, NEW_SLOPE, STEP, CHANGE, PRODUCT, SCRATCH_ROWS = range(6, 13)
LEAST_CURVATURE = 0.4  # of that expected: limits how fast steps grow
BOLD = 3.0  # the first step, in plain steps: points slide along a surface, so those fall short


@inline
def _match(
    leaves: np.ndarray, source: np.ndarray, target: np.ndarray, pose: np.ndarray,
    hints: np.ndarray, is_first: bool, scratch: np.ndarray,
) -> float:  # fmt: skip
    """The mean squared distance at a pose. Leaves half its gradient in NEW_SLOPE."""
    start, end = target[0], target[1]
    squared = fx = fy = fz = tx = ty = tz = splat(0)
    for i in range((source[1] - source[0]) // LEAF):
        leaf = source[0] + i * LEAF
        px, py, pz = load(leaves, leaf + X), load(leaves, leaf + Y), load(leaves, leaf + Z)
        ax = px * pose[0, 0] + py * pose[0, 1] + pz * pose[0, 2]
        ay = px * pose[1, 0] + py * pose[1, 1] + pz * pose[1, 2]
        az = px * pose[2, 0] + py * pose[2, 1] + pz * pose[2, 2]
        x, y, z = ax + pose[0, 3], ay + pose[1, 3], az + pose[2, 3]
        hint = rough_hint(leaves, start, end, x, y, z) if is_first else load(hints, i * WIDTH)
        found = nearest(leaves, start, end, x, y, z, hint)
        store(hints, i * WIDTH, found)
        dx = x - gather(leaves, start + X, found)
        dy = y - gather(leaves, start + Y, found)
        dz = z - gather(leaves, start + Z, found)
        weight = load(leaves, leaf + WEIGHT)
        wx, wy, wz = dx * weight, dy * weight, dz * weight
        squared = squared + (wx * dx + wy * dy + wz * dz)
        fx, fy, fz = fx + wx, fy + wy, fz + wz
        tx, ty, tz = tx + (ay * wz - az * wy), ty + (az * wx - ax * wz), tz + (ax * wy - ay * wx)
    force, torque = (total(fx), total(fy), total(fz)), (total(tx), total(ty), total(tz))
    for k in range(3):
        u, v, w = pose[0, k], pose[1, k], pose[2, k]
        scratch[NEW_SLOPE, k] = u * force[0] + v * force[1] + w * force[2]
        scratch[NEW_SLOPE, k + 3] = u * torque[0] + v * torque[1] + w * torque[2]
    return total(squared)


@inline
def _move(pose: np.ndarray, step: np.ndarray, moved: np.ndarray) -> None:
    """Take a step. Cayley's formula keeps the turn an exact rotation, whatever its size."""
    a, b, c = step[3] / 2, step[4] / 2, step[5] / 2
    scale = 2 / (1 + a * a + b * b + c * c)
    for k in range(3):
        x, y, z = pose[k, 0], pose[k, 1], pose[k, 2]
        u, v, w = y * c - z * b, z * a - x * c, x * b - y * a
        moved[k, 0] = x + scale * (u + v * c - w * b)
        moved[k, 1] = y + scale * (v + w * a - u * c)
        moved[k, 2] = z + scale * (w + u * b - v * a)
        moved[k, 3] = pose[k, 3] + x * step[0] + y * step[1] + z * step[2]


@inline
def _learn(scratch: np.ndarray) -> None:
    """Update the inverse Hessian from the last step: BFGS, with Powell's damping."""
    expected = met = 0.0
    for i in range(6):
        expected -= scratch[STEP, i] * scratch[SLOPE, i]
        met += scratch[STEP, i] * (scratch[NEW_SLOPE, i] - scratch[SLOPE, i])
    trust = 1.0
    if met < LEAST_CURVATURE * expected:
        trust, met = (1 - LEAST_CURVATURE) * expected / (expected - met), LEAST_CURVATURE * expected
    for i in range(6):
        scratch[CHANGE, i] = trust * scratch[NEW_SLOPE, i] - scratch[SLOPE, i]
    bend, inverse = 0.0, 1 / met
    for i in range(6):
        product = 0.0
        for j in range(6):
            product += scratch[i, j] * scratch[CHANGE, j]
        scratch[PRODUCT, i] = product
        bend += product * scratch[CHANGE, i]
    for i in range(6):
        along = (1 + bend * inverse) * scratch[STEP, i] - scratch[PRODUCT, i]
        for j in range(6):
            gain = along * scratch[STEP, j] - scratch[STEP, i] * scratch[PRODUCT, j]
            scratch[i, j] += gain * inverse


@kernel
def descend(
    leaves: np.ndarray, source: np.ndarray, target: np.ndarray, pose: np.ndarray,
    passes: int, tolerance: float, enough: float,
    hints: np.ndarray, scratch: np.ndarray, trial: np.ndarray,
) -> float:  # fmt: skip
    """Improve `pose` in place, and return its mean squared distance.

    It stops at `enough`, or when the next step promises less than `tolerance` of what is left.
    The row PLAIN of `scratch` holds the source's inverse mass and moments of inertia.
    """
    for i in range(6):
        scratch[STEP, i] = 0.0
        for j in range(6):
            scratch[i, j] = BOLD * scratch[PLAIN, i] if i == j else 0.0
    least = np.inf
    for done in range(passes):
        _move(pose, scratch[STEP], trial)
        squared = _match(leaves, source, target, trial, hints, done == 0, scratch)
        if 0 < done < passes - 1:
            _learn(scratch)
        if squared < least:
            least = squared
            for i in range(3):
                for j in range(4):
                    pose[i, j] = trial[i, j]
            for i in range(6):
                scratch[SLOPE, i] = scratch[NEW_SLOPE, i]
        promise = 0.0
        for i in range(6):
            step = 0.0
            for j in range(6):
                step -= scratch[i, j] * scratch[SLOPE, j]
            scratch[STEP, i] = step
            promise -= step * scratch[SLOPE, i]
        if least <= enough or not promise > tolerance * least:
            break
    return least
