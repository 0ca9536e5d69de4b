"""The 25 features of the paper's Table 2, as one number each."""

from collections.abc import Sequence

import pandas as pd

from ml.floors.inputs import CATEGORICAL, numbers
from ml.floors.study.trial import Trial

GROUPS = {
    "cadastral": ("year", "use_class", "net_area", "units", "building_type"),
    "2D": ("area", "perimeter", "vertex_count", "neighbour_count", "adjacent_count"),
    "LoD1": ("height_p70", "height_max", "height_p50", "height_min", "roof_area_lod1",
             "wall_area_lod1", "volume_lod1"),
    "LoD2": ("roof_shape", "ridge_minus_eave", "roof_area_lod2", "wall_area_lod2", "volume_lod2"),
    "census": ("population_density", "multi_household", "cafes"),
}  # fmt: skip
GROUP_OF = {name: group for group, names in GROUPS.items() for name in names}


def usable(features: pd.DataFrame, names: Sequence[str] = tuple(GROUP_OF)) -> list[str]:
    """Those that tell some buildings apart."""
    return [name for name in names if name in features and features[name].nunique() > 1]


def as_numbers(features: pd.DataFrame, train: Trial, names: Sequence[str]) -> pd.DataFrame:
    """A category becomes its mean floor count, and a gap the median, both of the training rows.

    One column a feature, not one a category, so that each has one rank and one VIF.
    """
    columns = {}
    for name in names:
        if name in CATEGORICAL:
            means = pd.Series(train.floors).groupby(train.features[name].to_numpy()).mean()
            known, wanted = (f[name].map(means).astype(float) for f in (train.features, features))
        else:
            known, wanted = (pd.Series(numbers(f, name)) for f in (train.features, features))
        columns[name] = wanted.fillna(known.median() if known.count() else 0).to_numpy()
    return pd.DataFrame(columns)
