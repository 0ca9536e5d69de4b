"""What rooms are used for, by kernel ridge regression, whose leave-one-out has a closed form."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from ml.spaces.scaling import Columns

RIDGE = 0.3
SHARPNESS = 6.0


def room_description(f: Columns) -> np.ndarray:
    names = ["area", "width", "elongation", "height", "door_count", "window_count", "access1_count"]
    return np.nan_to_num(np.log1p(np.column_stack([f[name] for name in names])))


def function_probabilities(known: np.ndarray, labels: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A row for each known room, from all the other known ones; then a row for each of `others`."""
    targets = np.eye(labels.max() + 1)[labels]
    inverse = np.linalg.inv(np.exp(-cdist(known, known, "cityblock") / 3) + RIDGE * np.eye(len(known)))
    weights = inverse @ targets
    held_out = targets - weights / inverse.diagonal()[:, None]
    rest = np.exp(-cdist(others, known, "cityblock") / 3) @ weights
    return softmax(SHARPNESS * np.vstack([held_out, rest]), axis=1)
