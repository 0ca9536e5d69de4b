"""The synthetic town's footprints, units, census, register with planted errors, and truth."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyogrio
import shapely

from citytwin.demo.town import BLOCK, CRS, ORIGIN, Building

REGISTERED = 0.85  # of the buildings
NEIGHBOURHOOD = 2 * BLOCK
RESIDENTS_A_HOME = 2.1
WRONG = 0.03  # of the homes in the register
FORGOTTEN_FLOORS = 8  # of the tower


def write_footprints(town: list[Building], path: Path) -> None:
    columns = {
        "id": [building.building_id for building in town],
        "year": [building.year for building in town],
        "use": [building.use for building in town],
        "units": [building.units for building in town],
    }
    _write_layer(path, columns, [building.shape for building in town])


def write_units(
    town: list[Building], path: Path, overfull: Sequence[Building] = (), seed: int = 0
) -> None:
    random = np.random.default_rng(seed)
    units = [
        (building.building_id, use, building.shape.area * building.floors / building.units)
        for building in town
        for use in _unit_uses(building)
    ]
    table = pd.DataFrame(units, columns=["building_id", "use", "net_area"])
    table["net_area"] *= random.uniform(0.6, 0.95, len(table))  # less walls, stairs and voids
    table.loc[table["building_id"].isin([b.building_id for b in overfull]), "net_area"] *= 10
    table.round({"net_area": 0}).to_csv(path, index=False)


def _unit_uses(building: Building) -> list[str]:
    main, *others = building.use.split(",")
    return others + [main] * (building.units - len(others))


def write_census(town: list[Building], path: Path) -> None:
    """Square neighbourhoods, with the residents of the homes in them."""
    homes = [building for building in town if building.use.startswith("residential")]
    corners = shapely.bounds([home.shape for home in homes])[:, :2]
    squares = pd.DataFrame((corners - ORIGIN) // NEIGHBOURHOOD, columns=["column", "row"])
    squares["units"] = [home.units for home in homes]
    squares["flats"] = squares["units"].where(squares["units"] > 1, 0)
    totals = squares.groupby(["column", "row"], as_index=False).sum()
    west, south = (totals[["column", "row"]].to_numpy() * NEIGHBOURHOOD + ORIGIN).T
    columns = {
        "id": [f"N{number:03d}" for number in totals.index],
        "population": (totals["units"] * RESIDENTS_A_HOME).round(),
        "multi_household": (100 * totals["flats"] / totals["units"]).round(),
        "cafes": (totals["flats"] / 40).round(1),
    }
    _write_layer(
        path, columns, shapely.box(west, south, west + NEIGHBOURHOOD, south + NEIGHBOURHOOD)
    )


def _write_layer(path: Path, columns: Mapping[str, object], shapes: object) -> None:
    path.unlink(missing_ok=True)
    table = pa.table({**columns, "geom": shapely.to_wkb(shapes)})
    pyogrio.write_arrow(table, path, geometry_name="geom", geometry_type="Polygon", crs=CRS)


def write_register(
    town: list[Building], path: Path, truth_path: Path, tower: Building | None = None, seed: int = 0
) -> None:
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
    if tower:
        row = town.index(tower)
        truth.at[row, "planted"] = "storeys"
        register.loc[row] = truth.loc[row]
        register.at[row, "floors"] = tower.floors - FORGOTTEN_FLOORS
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
