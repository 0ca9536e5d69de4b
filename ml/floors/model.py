"""Gradient boosting on the question "is there one more floor?".

Climbing a building, each floor either has another above it or is the last. One classifier
answers that for every floor, starting from the height rule's odds and learning corrections to
them. The product of its answers is a probability for each count, also for towers taller than
any it has seen, and a wrong record costs it one bounded surprise.
"""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from ml.floors.inputs import Encoding, is_other, main_height, with_gaps
from ml.floors.rule import HeightRule, most_floors
from ml.ranges import each_in

if TYPE_CHECKING:
    import lightgbm

FEWEST_RECORDS = 40
HALF_TRUST_AT = 150  # records; with fewer, the trees' corrections are mostly noise
MOST_WITHOUT_HEIGHT = 40  # floors
WITH_GAPS = 0.3  # of the records are also shown with features missing
ALL_WITH_GAPS = 2000  # up to so many records, all are
SENTINELS = 8
UNLIKELY = 1e-3  # above a floor this unlikely to exist, the trees are not asked
SETTINGS = {
    "objective": "binary",
    "num_iterations": 200,
    "learning_rate": 0.05,
    "num_leaves": 48,
    "min_data_in_leaf": 6,
    "lambda_l2": 5.0,
    "extra_trees": True,  # random thresholds carry over to other districts; the best ones do not
}
MANY_RECORDS = 30_000  # from here, fewer and bolder steps are as accurate, in a third of the time
FOR_MANY = {"num_iterations": 90, "learning_rate": 0.15, "max_bin": 127}
REPEATABLE = {"deterministic": True, "force_row_wise": True, "num_threads": 1, "verbose": -1}


@dataclass
class FloorModel:
    rule: HeightRule | None  # None in the model for buildings without a height
    encoding: Encoding | None = None
    trees: "lightgbm.Booster | None" = None
    trust: float = 1.0
    loaded: bool = False  # from another warehouse

    @classmethod
    def fit(
        cls,
        features: pd.DataFrame,
        floors: np.ndarray,
        with_height: bool,
        seed: int,
        settings: dict[str, Any] | None = None,
    ) -> Self:
        """Learn from buildings with a record. With too few, the result is just the rule."""
        height = main_height(features)
        usable = floors <= (most_floors(height) if with_height else MOST_WITHOUT_HEIGHT)
        usable &= ~np.isnan(height) | (not with_height)
        features, floors, height = features[usable], floors[usable].astype(np.int64), height[usable]
        model = cls(HeightRule.fit(height, floors, is_other(features)) if with_height else None)
        if len(floors) < FEWEST_RECORDS:
            return model

        import lightgbm

        model.encoding = Encoding.fit(features, with_height)
        count, random = len(floors), np.random.default_rng(seed)
        again = random.choice(
            count, max(int(count * WITH_GAPS), min(count, ALL_WITH_GAPS)), replace=False
        )
        features = pd.concat([features, with_gaps(features.iloc[again], random)])
        floors, height = np.append(floors, floors[again]), np.append(height, height[again])
        building, floor = each_in(np.ones_like(floors), floors + 1)
        odds = model._prior_odds(floor, height[building], is_other(features)[building])
        inputs = model._inputs(
            model.encoding.matrix(features)[building], floor, height[building], odds
        )
        # Random thresholds never set a column's highest value apart, so add weightless rows above.
        inputs = np.pad(inputs, ((0, SENTINELS), (0, 0)), constant_values=1e30)
        data = lightgbm.Dataset(
            inputs,
            np.pad(floor < floors[building], (0, SENTINELS)),
            weight=np.pad(np.ones(len(floor)), (0, SENTINELS)),
            init_score=np.pad(odds, (0, SENTINELS)),
        )
        del inputs, features  # LightGBM lets go of its own once it has binned them
        settings = SETTINGS | (settings or (FOR_MANY if count >= MANY_RECORDS else {}))
        model.trees = lightgbm.train(settings | REPEATABLE | {"seed": seed}, data)
        if with_height:
            model.trust = count**2 / (count**2 + HALF_TRUST_AT**2)
        return model

    @property
    def method(self) -> str | None:
        if self.trees:
            return "loaded " * self.loaded + "boosting" + " without height" * (not self.rule)
        if self.rule:
            return "fitted height rule" if self.rule.fitted else "height rule"
        return None

    def probabilities(self, features: pd.DataFrame) -> np.ndarray:
        """[i, k] is the probability that building i has k + 1 floors."""
        height, other = main_height(features), is_other(features)
        matrix = self.encoding.matrix(features) if self.encoding else None
        top = most_floors(height) if self.rule else np.full(len(height), MOST_WITHOUT_HEIGHT)
        chances = np.zeros((len(height), top.max()))
        reached = np.ones(len(height))
        priors = self._prior_odds(np.arange(1, top.max() + 1)[:, None], height, other)
        for floor, odds in enumerate(priors, 1):
            asked = (reached > UNLIKELY) & (floor <= top)
            if self.trees and matrix is not None and asked.any():
                inputs = self._inputs(matrix[asked], floor, height[asked], odds[asked])
                correction = self.trees.predict(inputs, raw_score=True, num_threads=1)
                odds[asked] += self.trust * np.asarray(correction)
            goes_on = 1 / (1 + np.exp(-odds))
            chances[:, floor - 1] = reached * (1 - goes_on) * (floor <= top)
            reached *= goes_on
        return chances / chances.sum(axis=1, keepdims=True)

    def _prior_odds(self, floor: np.ndarray, height: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Log odds of another floor above this one."""
        if not self.rule:
            return np.zeros(np.broadcast(floor, height).shape)
        here, above = (self.rule.more_than(n, height, other) for n in (floor - 1, floor))
        return np.log(above / (here - above))

    def _inputs(
        self, matrix: np.ndarray, floor: np.ndarray | int, height: np.ndarray, odds: np.ndarray
    ) -> np.ndarray:
        columns = [np.broadcast_to(floor, len(matrix))]
        if self.rule:
            columns += [odds, height / (floor + 0.5), height - floor * self.rule.storey]
        for i, name in enumerate(self.encoding.numeric if self.encoding else ()):
            if name in ("units_per_m2", "net_area_ratio", "alike_height"):  # these grow with floors
                columns.append(matrix[:, i] / (floor + 0.5))
        return np.column_stack([matrix, *(column.astype(np.float32) for column in columns)])

    def to_dict(self) -> dict[str, Any]:
        """Plain data: LightGBM's own text for the trees, and nothing pickled."""
        return {
            "rule": self.rule and asdict(self.rule),
            "encoding": self.encoding and asdict(self.encoding),
            "trees": self.trees and self.trees.model_to_string(),
            "trust": self.trust,
            "loaded": self.loaded,
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        rule = saved["rule"] and HeightRule(**saved["rule"])
        model = cls(rule, trust=saved["trust"], loaded=saved["loaded"])
        if saved["trees"]:
            import lightgbm

            model.encoding = Encoding(**saved["encoding"])
            model.trees = lightgbm.Booster(model_str=saved["trees"])
        return model
