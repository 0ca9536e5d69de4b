"""Buildings with a record, and which of them are held out when."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ml.floors.inputs import main_height

NEVER = 0  # the fold of rows that are only trained on


@dataclass(frozen=True)
class Trial:
    features: pd.DataFrame  # its index names the rows in every result
    floors: np.ndarray
    fold: np.ndarray  # from 1: each is predicted in turn, from all other rows
    district_fold: np.ndarray  # the same, unless the split is the paper's
    seed: int

    def __len__(self) -> int:
        return len(self.floors)

    @property
    def folds(self) -> list[int]:
        return np.unique(self.fold[self.fold != NEVER]).tolist()

    @property
    def has_height(self) -> np.ndarray:
        return ~np.isnan(main_height(self.features))

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            features=self.features.iloc[rows],
            floors=self.floors[rows],
            fold=self.fold[rows],
            district_fold=self.district_fold[rows],
        )

    def split(self, fold: int) -> tuple[Self, Self]:
        """The rows to train on, and those to predict."""
        return self.take(self.fold != fold), self.take(self.fold == fold)

    def sample(self, most: int) -> Self:
        return self.take(np.sort(np.random.default_rng(self.seed).permutation(len(self))[:most]))

    def for_choosing(self) -> Self:
        """What settings and features may be chosen on: never the paper's test rows."""
        training = self.take(self.fold == NEVER) if NEVER in self.fold else self
        return replace(training, fold=training.district_fold)

    def fewest_trained_on(self) -> int:
        return len(self) - max((int((self.fold == n).sum()) for n in self.folds), default=len(self))
