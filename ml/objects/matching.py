"""Each object's most similar CAD model, from as few comparisons as the bounds allow."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ml.objects.bounds import Extents, lower_bounds
from ml.objects.matrix import worth_trying

Compare = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # pairs to RMSEs and transforms


class Matches(NamedTuple):
    models: np.ndarray
    rmse: np.ndarray
    transforms: np.ndarray  # that lay each model on its object
    comparisons: int


def best_models(clouds: Extents, model_groups: np.ndarray, compare: Compare) -> Matches:
    """`clouds` are the objects and then the models. The result is that of comparing every pair."""
    count = len(clouds.counts) - len(model_groups)
    models = np.arange(count, len(clouds.counts))
    bounds = np.array([lower_bounds(clouds, one, models) for one in range(count)])
    known, transforms = np.full(bounds.shape, np.nan), np.zeros((count, 3, 4))
    # Of models that the bound cannot tell apart, those nearest in size come first.
    unlike = bounds + 1e-3 * np.abs(clouds.diameters[:count, None] - clouds.diameters[count:])

    def next_group(one: int) -> np.ndarray:
        """Like models are tried together: a good fit among them rules out other groups."""
        plausible = worth_trying(known[one], bounds[one])
        if not len(plausible):
            return plausible
        groups = model_groups[plausible]
        return plausible[groups == groups[unlike[one, plausible].argmin()]]

    unsure = list(range(count))
    while tries := [(one, model) for one in unsure for model in next_group(one)]:
        objects, tried = np.array(tries).T
        known[objects, tried], moves = compare(np.column_stack([objects, tried + count]))
        leads = np.nanargmin(known, axis=1)[objects] == tried
        transforms[objects[leads]] = moves[leads]
        unsure = np.unique(objects).tolist()
    compared = int(np.count_nonzero(~np.isnan(known)))
    return Matches(np.nanargmin(known, axis=1), np.nanmin(known, axis=1), transforms, compared)
