"""From columns of building_features to the numbers that the trees split on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

EXTRA = "feature:"  # prefix of the columns named with --feature
MOST_CATEGORIES = 16
MEASURED = ("area", "perimeter", "vertex_count", "neighbour_count", "adjacent_count", "width",
            "length", "convexity", "year", "units", "net_area", "ridge_minus_eave",
            "population_density", "multi_household", "cafes")  # fmt: skip
CATEGORICAL = ("use_class", "use", "building_type", "roof_shape")
HEIGHTS = ("height_p70", "height_max", "height_p50", "height_min")  # the best known one is used
ALIKE = ("alike_height", "alike_spread", "alike_distance")
CHECKED = ("height_p70", "height_max", "area", "year", "units", "net_area", "population_density")
SOLIDS = tuple(f"{name}_lod{n}" for n in (1, 2) for name in ("roof_area", "wall_area", "volume"))
COLUMNS = (*HEIGHTS, *SOLIDS, *MEASURED, *CATEGORICAL, *ALIKE)


def numbers(features: pd.DataFrame, name: str) -> np.ndarray:
    """A column as floats, NaN where it is unknown or absent."""
    if name not in features:
        return np.full(len(features), np.nan)
    column = features[name]
    if column.dtype in (np.float64, np.int32):  # the usual case, and far quicker
        return column.to_numpy(float)
    return pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)


def main_height(features: pd.DataFrame) -> np.ndarray:
    height = np.full(len(features), np.nan)
    for name in HEIGHTS:
        values = numbers(features, name)
        height = np.where(np.isnan(height) & (values > 0), values, height)
    return height


def is_other(features: pd.DataFrame) -> np.ndarray:
    """Known not to be a home."""
    return _texts(features, "use_class") == "other"


def predictors(features: pd.DataFrame, with_height: bool) -> dict[str, np.ndarray]:
    """LoD1 areas and volume are left out: they are products of what is here."""
    columns = {name: numbers(features, name) for name in MEASURED}
    area, height = columns["area"], main_height(features)
    with np.errstate(divide="ignore", invalid="ignore"):
        columns["compactness"] = columns["perimeter"] ** 2 / area
        columns["units_per_m2"] = columns["units"] / area
        columns["net_area_ratio"] = columns["net_area"] / area
        if with_height:
            columns |= {
                "height": height,
                "roof_steepness": numbers(features, "roof_area_lod2") / area,
                "mean_height_ratio": numbers(features, "volume_lod2") / (area * height),
                "wall_height_ratio": numbers(features, "wall_area_lod2")
                / (columns["perimeter"] * height),
                "slenderness": height / np.sqrt(area),
                "top_above_roof": np.maximum(numbers(features, "height_max") - height, 0),
                "median_below_roof": np.maximum(height - numbers(features, "height_p50"), 0),
                "lowest_below_roof": height - numbers(features, "height_min"),
            }
        else:
            columns["was_measured"] = ~np.isnan(height)  # sheds are the ones left unmeasured
    columns |= {name: numbers(features, name) for name in ALIKE}
    if with_height:
        columns["alike_height"] = np.where(
            np.isnan(columns["alike_height"]), height, columns["alike_height"]
        )
    return columns


def with_gaps(features: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """A copy that keeps its main height but lacks some, or all, of the rest.

    Buildings with records tend to have every column, and those without do not.
    """
    rate = random.uniform(0.2, 1.2, len(features))
    names = [name for name in features if name in COLUMNS or name.startswith(EXTRA)]
    # Whether it is a home is seldom unknown, and decides what a height means.
    rates = {name: 0.3 * rate if name == "use_class" else rate for name in names}
    gaps = {name: features[name].mask(random.random(len(rate)) < rates[name]) for name in names}
    return features.assign(**gaps | {"height_p70": main_height(features)})


@dataclass(frozen=True)
class Encoding:
    """Which inputs a model was trained on. Plain data, so that it is saved as JSON."""

    with_height: bool
    numeric: list[str]
    categories: dict[str, list[str]]
    ranges: dict[str, list[float]]  # lowest and highest, of each column that training had

    @classmethod
    def fit(cls, features: pd.DataFrame, with_height: bool) -> Self:
        columns = predictors(features, with_height)
        categorical = [name for name in CATEGORICAL if name in features]
        for name in (name for name in features if name.startswith(EXTRA)):
            values = numbers(features, name)
            if np.count_nonzero(~np.isnan(values)) == features[name].count():
                columns[name] = values
            else:
                categorical.append(name)
        numeric = [name for name, values in columns.items() if pd.Series(values).nunique() > 1]
        counts = {name: features[name].value_counts().sort_index() for name in categorical}
        categories = {
            name: [str(value) for value in count.nlargest(MOST_CATEGORIES).index]
            for name, count in counts.items()
            if count.max() < len(features)
        }
        seen = {
            name: numbers(features, name) for name in features if name in COLUMNS or name in numeric
        }
        ranges = {
            name: [float(np.nanmin(values)), float(np.nanmax(values))]
            for name, values in seen.items()
            if name not in categorical and not np.isnan(values).all()
        }
        return cls(with_height, numeric, categories, ranges)

    def missing_from(self, features: pd.DataFrame) -> list[str]:
        """Columns that training had and these buildings lack, or have only other codes in."""
        lacking = [name for name in self.ranges if np.isnan(numbers(features, name)).all()]
        for name, values in self.categories.items():
            if values and set(values).isdisjoint(_texts(features, name)):
                lacking.append(name)
        return [name.removeprefix(EXTRA) for name in lacking]

    def out_of_range(self, features: pd.DataFrame) -> np.ndarray:
        """For each building, the main features that are well beyond training's, or None."""
        found = np.full(len(features), "", dtype=object)
        for name, (low, high) in self.ranges.items():
            if name in CHECKED or name.startswith(EXTRA):
                values, slack = numbers(features, name), 0.1 * (high - low)
                found[(values < low - slack) | (values > high + slack)] += f", {name}"
        return np.array([names[2:] or None for names in found], dtype=object)

    def names(self) -> list[str]:
        pairs = ((name, value) for name, values in self.categories.items() for value in values)
        return [*self.numeric, *(f"{name} = {value}" for name, value in pairs)]

    def matrix(self, features: pd.DataFrame) -> np.ndarray:
        known: Mapping[str, np.ndarray] = predictors(features, self.with_height)
        matrix = np.empty((len(features), len(self.names())), dtype=np.float32)
        columns = iter(matrix.T)
        for name in self.numeric:
            next(columns)[:] = known[name] if name in known else numbers(features, name)
        for name, categories in self.categories.items():
            texts = _texts(features, name)
            for value in categories:
                next(columns)[:] = texts == value
        return matrix


def _texts(features: pd.DataFrame, name: str) -> np.ndarray:
    """A column of categories. One that is unknown or absent equals no text."""
    if name not in features:
        return np.full(len(features), None)
    return np.asarray(features[name], dtype=object)
