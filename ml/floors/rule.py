"""The height rule: floors = (height - roof) / storey height, as a probability for each count."""

from dataclasses import dataclass
from typing import Self

import numpy as np

PAPER_STOREY = 2.65  # m: the Dutch building code's, which Roy et al. use
FEWEST_RECORDS = 5
MOST_FLOORS = 200  # the tallest building has 163
LOWEST_STOREY = 1.5  # m: a record that leaves less for each floor cannot be true
# The share of buildings about which height says little, such as halls, churches and chimneys.
ODD_HOMES, ODD_OTHERS = 0.02, 0.4
STOREYS = np.arange(2.2, 5.001, 0.02)
ROOFS = np.arange(0, 3.001, 0.1)
NEAR = 0.35  # floors: a record this far from the rule counts for less and less in fitting it
MOST_FITTED = 2000  # records are plenty for two numbers


@dataclass(frozen=True)
class HeightRule:
    storey: float = PAPER_STOREY
    roof: float = 0.0  # m of the height that hold no floor
    fitted: bool = False

    @classmethod
    def fit(cls, height: np.ndarray, floors: np.ndarray, is_other: np.ndarray) -> Self:
        """The line that most records lie near, so wrong ones do not pull it. Homes, if enough."""
        if np.count_nonzero(~is_other) >= FEWEST_RECORDS:
            height, floors = height[~is_other], floors[~is_other]
        if len(floors) < FEWEST_RECORDS:
            return cls()
        every = len(floors) // MOST_FITTED + 1
        height, floors = height[::every].astype(np.float32), floors[::every].astype(np.float32)

        def support(roof: float) -> np.ndarray:
            off = (height - np.float32(roof)) / STOREYS[:, None].astype(np.float32) - floors
            # A roof has to earn its place, as few records cannot tell it from a taller storey.
            return np.exp(-0.5 * np.minimum((off / NEAR) ** 2, 50)).sum(axis=1) - roof

        supports = np.array([support(roof) for roof in ROOFS])
        roof, storey = np.unravel_index(supports.argmax(), supports.shape)
        return cls(round(float(STOREYS[storey]), 2), round(float(ROOFS[roof]), 1), fitted=True)

    def exact(self, height: np.ndarray) -> np.ndarray:
        return np.clip((height - self.roof) / self.storey, 1, MOST_FLOORS)

    def more_than(self, count: np.ndarray, height: np.ndarray, is_other: np.ndarray) -> np.ndarray:
        """The probability of more than `count` floors."""
        centre = self.exact(height)
        scale = 0.4 + centre / 16

        def above(floors: np.ndarray | float) -> np.ndarray:  # Student's t, 2 degrees of freedom
            z = (floors - centre) / scale
            return 0.5 - z / (2 * np.sqrt(2 + z * z))

        # An odd home may have any lower count. An odd hall most often has one floor.
        lower = np.maximum(1 - count / np.round(centre), 0)
        odd = np.where(is_other, ODD_OTHERS, ODD_HOMES)
        usual = above(count + 0.5) / above(0.5)
        return (1 - odd) * usual + odd * np.where(is_other, lower / (count + 1), lower)


def most_floors(height: np.ndarray) -> np.ndarray:
    """The most that could fit, with one to spare for an attic above the measured height."""
    return np.fmin(np.floor(height / LOWEST_STOREY) + 1, MOST_FLOORS).astype(np.int64)
