"""The ways to colour the map. To add one, add an entry to COLOURINGS."""

from dataclasses import dataclass

import numpy as np

UNKNOWN = "#c3ccd3"


@dataclass(frozen=True)
class Scale:
    title: str
    value: str  # SQL over the colouring's table
    classes: tuple[tuple[float, str, str], ...]  # values below this, label, colour
    unknown: str = "unknown"
    format: str = "{:.1f}"  # of an area's mean

    def classify(self, values: np.ndarray) -> np.ndarray:
        """Positions in `legend`, whose last entry is for NaN."""
        return np.searchsorted([limit for limit, _, _ in self.classes], values, side="right")

    @property
    def legend(self) -> dict[str, str]:
        return {label: colour for _, label, colour in self.classes} | {self.unknown: UNKNOWN}


@dataclass(frozen=True)
class Colouring:
    name: str
    table: str  # with a row a building. The colouring is offered once it is filled.
    scale: Scale
    area_scale: Scale | None = None  # for the overview, if the mean of `scale` would say little

    @property
    def for_areas(self) -> Scale:
        return self.area_scale or self.scale


COLOURINGS = (
    Colouring(
        "Predicted floors",
        "floor_predictions",
        Scale(
            "Floors",
            "floors",
            (
                (1.5, "1", "#f3e9b5"),
                (2.5, "2", "#bfdfa8"),
                (3.5, "3", "#7cc6a9"),
                (4.5, "4", "#3fa4ad"),
                (6.5, "5 or 6", "#247ba5"),
                (10.5, "7 to 10", "#2b4f92"),
                (np.inf, "over 10", "#27275f"),
            ),
        ),
    ),
    Colouring(
        "Disagreement",
        "floor_predictions",
        Scale(
            "The record has",
            "recorded_floors::DOUBLE - floors",
            (
                (-1.5, "2 or more fewer", "#2f5da8"),
                (-0.5, "1 fewer", "#7fb2e0"),
                (0.5, "the same", "#f6f3ea"),
                (1.5, "1 more", "#f0a868"),
                (np.inf, "2 or more extra", "#c2412d"),
            ),
            unknown="no record or no prediction",
        ),
        Scale(
            "Records that disagree",
            "(recorded_floors <> floors)::INTEGER",
            (
                (0.02, "under 2%", "#f6f3ea"),
                (0.05, "2 to 5%", "#f7d9a8"),
                (0.15, "5 to 15%", "#f0a868"),
                (0.3, "15 to 30%", "#dd7345"),
                (np.inf, "over 30%", "#b03524"),
            ),
            unknown="no records",
            format="{:.0%}",
        ),
    ),
    Colouring(
        "Confidence",
        "floor_predictions",
        Scale(
            "Confidence",
            "confidence",
            (
                (0.5, "under 50%", "#c2412d"),
                (0.7, "50 to 70%", "#f0a868"),
                (0.9, "70 to 90%", "#a9d6d5"),
                (np.inf, "over 90%", "#2b8f9e"),
            ),
            format="{:.0%}",
        ),
    ),
)
