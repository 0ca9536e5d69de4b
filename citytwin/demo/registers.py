"""The synthetic town's footprint file, its register with planted errors, and the truth."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyogrio
import shapely

from citytwin.demo.town import CRS, Building

REGISTERED = 0.85  # of the buildings
WRONG = 0.03  # of the homes in the register


def write_footprints(town: list[Building], path: Path) -> None:
    table = pa.table(
        {
            "id": [building.building_id for building in town],
            "year": [building.year for building in town],
            "use": [building.use for building in town],
            "units": [building.units for building in town],
            "geom": shapely.to_wkb([building.shape for building in town]),
        }
    )
    path.unlink(missing_ok=True)
    pyogrio.write_arrow(table, path, geometry_name="geom", geometry_type="Polygon", crs=CRS)


def write_register(town: list[Building], path: Path, truth_path: Path, seed: int = 0) -> None:
    random = np.random.default_rng(seed)
    truth = pd.DataFrame(town)[["building_id", "address", "use", "floors", "eave", "rise"]]
    truth = truth.assign(planted="").round(2)
    register = truth[random.random(len(truth)) < REGISTERED].copy()
    homes = register.index[register["use"].str.startswith("residential")]
    repeats = []
    for count, row in enumerate(random.choice(homes, round(WRONG * len(homes)), replace=False)):
        floors = truth.at[row, "floors"]
        kind, wrong = (
            ("unlikely", 1 if floors > 2 else floors + 2),
            ("impossible", floors * 11),  # a key pressed twice
            ("unlikely", floors - 2 if floors > 3 else floors + 2),
            ("contradictory", floors + 1),
            ("impossible", 0),
        )[count % 5]
        truth.at[row, "planted"] = kind
        if kind == "contradictory":
            repeats.append(register.loc[[row]].assign(floors=wrong))
        else:
            register.at[row, "floors"] = wrong
    strays = pd.DataFrame(
        {
            "building_id": ["0999100900000001", "0999100900000002"],
            "address": ["1 Old Mill Lane", "2 Old Mill Lane"],
            "floors": ["2", "3-4"],
        }
    )
    register = pd.concat([register, *repeats, strays])
    register["id"] = register["building_id"].str.lstrip("0")  # as a spreadsheet would
    register[["id", "address", "floors"]].to_csv(path, index=False)
    truth.to_csv(truth_path, index=False)
