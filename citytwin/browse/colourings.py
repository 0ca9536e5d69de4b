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
    Colouring(
        "Flood",
        "building_flood",
        Scale(
            "Dry floors",
            "if(depth = 0, 4, if(dry_floors > 3, 3, dry_floors))",
            (
                (0.5, "none", "#c2412d"),
                (1.5, "1", "#f0a868"),
                (2.5, "2", "#7fb2e0"),
                (3.5, "3 or more", "#2f5da8"),
                (np.inf, "not flooded", "#f6f3ea"),
            ),
            unknown="unmapped or unknown",
        ),
        Scale(
            "Buildings with no dry floor",
            "no_dry_floor::INTEGER",
            (
                (1e-9, "none", "#f6f3ea"),
                (0.05, "under 5%", "#f7d9a8"),
                (0.2, "5 to 20%", "#f0a868"),
                (0.5, "20 to 50%", "#dd7345"),
                (np.inf, "over 50%", "#b03524"),
            ),
            unknown="unmapped or unknown",
            format="{:.0%}",
        ),
    ),
    Colouring(
        "Residents",
        "building_population",
        Scale(
            "Residents a building",
            "residents",
            (
                (1e-9, "none", "#f6f3ea"),
                (3, "under 3", "#e3c8e0"),
                (10, "3 to 10", "#c195cc"),
                (50, "10 to 50", "#9160b0"),
                (np.inf, "over 50", "#542a80"),
            ),
            unknown="no census",
        ),
    ),
    Colouring(
        "Energy",
        "building_energy",
        Scale(
            "Exposed wall and roof a m² of floor",
            "(exposed_wall_area + roof_area) / gross_floor_area",
            (
                (0.75, "under 0.75", "#2b8f9e"),
                (1.25, "0.75 to 1.25", "#a9d6d5"),
                (1.75, "1.25 to 1.75", "#f7d9a8"),
                (2.5, "1.75 to 2.5", "#f0a868"),
                (np.inf, "over 2.5", "#c2412d"),
            ),
        ),
    ),
)
