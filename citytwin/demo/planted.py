"""Where the demo town's sources contradict each other on purpose, and where they only seem to."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import shapely

from citytwin.demo.town import BLOCK, ORIGIN, Building

TRUTH = "planted_flags.csv"
AFTER_THE_SCAN = 2024
# West, south, east and north from the town's corner. All stand in the 20 m between two blocks.
BARN = (BLOCK * 3 - 4, BLOCK * 2 + 30, BLOCK * 3 + 4, BLOCK * 2 + 44)
GARAGES = (BLOCK * 2 - 6, BLOCK * 4 - 3, BLOCK * 2 + 6, BLOCK * 4 + 3)  # across two tiles
LORRY = (BLOCK + 32, BLOCK - 1.3, BLOCK + 48, BLOCK + 1.25)


@dataclass
class Planted:
    demolished: list[Building]
    newer: Building  # than the scan
    unregistered: list[Building]
    lorry: Building
    overfull: list[Building]  # whose net area has a digit too many
    tower: Building  # of which the register lacks some floors

    def scanned(self, town: list[Building]) -> list[Building]:
        """What stood there when the scan was flown."""
        absent = [*self.demolished, self.newer]
        return [b for b in town if b not in absent] + [*self.unregistered, self.lorry]


def plant(town: list[Building], tower: Building) -> Planted:
    """Choose the cases in a town of at least five blocks across. No id changes."""
    houses = [b for b in town if b.units == 1 and b.use == "residential" and b.depth != 10]
    first, second, newer, *overfull = houses[7 :: len(houses) // 5][:5]
    newer.year = AFTER_THE_SCAN
    unregistered = [_standing(BARN, 4.5, 2.5, "barn"), _standing(GARAGES, 2.8, 0, "garages")]
    lorry = _standing(LORRY, 4, 0, "lorry")
    return Planted([first, second], newer, unregistered, lorry, overfull, tower)


def _standing(box: tuple[float, ...], eave: float, rise: float, use: str) -> Building:
    shape = shapely.box(*(ORIGIN + box[:2]), *(ORIGIN + box[2:]))
    return Building(shape, 1, eave, rise, use, 0, 2000, depth=box[3] - box[1])


def write_truth(planted: Planted, path: Path) -> None:
    """A row a case. `kind` is empty for those that must not be flagged."""
    cases = (
        *(("demolished", "an empty plot", each) for each in planted.demolished),
        *(("unregistered", each.use, each) for each in planted.unregistered),
        *(("net_area", "ten times its area", each) for each in planted.overfull),
        ("storeys", "too few floors in the register", planted.tower),
        ("", "built after the scan", planted.newer),
        ("", "lorry", planted.lorry),
    )
    rows = [(kind, what, b.building_id, *b.shape.centroid.coords[0]) for kind, what, b in cases]
    table = pd.DataFrame(rows, columns=["kind", "what", "building_id", "x", "y"])
    table.round(2).to_csv(path, index=False)
