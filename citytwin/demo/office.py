"""The plan of a synthetic office tower: two rows of rooms along a corridor, and planted errors."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from citytwin.demo.town import Building

MODEL, TRUTH = "office.ifc", "office_rooms.csv"
FLOORS, STOREY = 20, 3.4  # m from floor to floor
LENGTH, DEPTH = 45.0, 16.0  # m, outside
WALL, SLAB = 0.2, 0.3  # m
ROW = 6.8  # m from the middle of the facade to the middle of the corridor's wall
MISLABELS, UNNAMED = 12, 15

# For each function: the usual width in m, and how many doors and windows.
KINDS = {
    "office": (2.9, 1, 1),
    "open office": (8.0, 2, 3),
    "meeting room": (5.0, 1, 2),
    "kitchen": (3.8, 2, 1),
    "storage": (1.9, 1, 0),
    "plant room": (3.4, 1, 0),
    "toilet": (2.2, 1, 1),
    "lift": (2.4, 1, 0),
    "stair": (3.0, 1, 2),
    "lobby": (9.0, 2, 2),
}
CORE = ("stair", "lift", "toilet", "toilet", "plant room")  # above each other on every floor


@dataclass
class Room:
    floor: int
    function: str
    west: float  # of the middles of its walls
    east: float
    side: int  # -1 is the south row, 1 the north row, 0 the corridor
    doors: int = 0
    windows: int = 0
    number: str = ""
    long_name: str = ""
    stored_area: float = 0.0
    planted: str = ""
    global_id: str = ""

    @property
    def box(self) -> tuple[float, float, float, float]:
        """West, south, east and north, inside the walls."""
        lines = (WALL / 2, WALL / 2 + ROW, DEPTH - WALL / 2 - ROW, DEPTH - WALL / 2)
        south, north = lines[self.side + 1 : self.side + 3]
        return self.west + WALL / 2, south + WALL / 2, self.east - WALL / 2, north - WALL / 2


def raise_tower(town: list[Building]) -> Building:
    """Turn the town's last hall, whose footprint the plan fits, into the tower."""
    at = max(i for i, b in enumerate(town) if b.use == "industrial" and b.units)
    town[at] = replace(town[at], floors=FLOORS, eave=FLOORS * STOREY, use="office")
    return town[at]


def write_office(folder: Path, tower: Building, seed: int = 0) -> None:
    """Write the model, and each room's true function and planted error."""
    from citytwin.demo.office_ifc import write_ifc

    rooms = plan_office(np.random.default_rng(seed))
    write_ifc(rooms, tower, folder / MODEL)
    columns = ["global_id", "number", "long_name", "function", "planted"]
    pd.DataFrame(rooms)[columns].to_csv(folder / TRUTH, index=False)


def plan_office(random: np.random.Generator) -> list[Room]:
    rooms = []
    for floor in range(FLOORS):
        north = _row(floor, 1, CORE, ["storage", "kitchen"], random)
        extras = ["meeting room"] * random.integers(1, 3) + ["storage"] * random.integers(0, 3)
        extras += ["open office"] * (floor % 3 == 2)
        south = _row(floor, -1, () if floor else ("lobby",), extras, random)
        corridor = Room(floor, "corridor", WALL / 2, LENGTH - WALL / 2, 0)
        for count, room in enumerate([corridor, *north, *south]):
            room.number = f"{floor}.{count:02d}"
            room.long_name = f"{room.function.capitalize()} {room.number}"
            west, low, east, high = room.box
            room.stored_area = round((east - west) * (high - low), 2)
            rooms.append(room)
    _plant(rooms, random)
    return rooms


def _row(
    floor: int, side: int, fixed: tuple[str, ...], extras: list[str], random: np.random.Generator
) -> list[Room]:
    """The fixed rooms from the west, then the others in any order, filled up with offices."""
    set_widths = [KINDS[function][0] for function in fixed]
    free = LENGTH - WALL - sum(set_widths)
    offices = round((free - sum(KINDS[function][0] for function in extras)) / KINDS["office"][0])
    others = random.permutation(extras + ["office"] * offices).tolist()
    widths = np.array([KINDS[function][0] for function in others])
    widths *= random.uniform(0.9, 1.1, len(others))
    walls = (WALL / 2 + np.cumsum([0, *set_widths, *(widths * free / widths.sum())])).round(2)
    return [
        Room(floor, function, west, east, side, *KINDS[function][1:])
        for function, west, east in zip([*fixed, *others], walls[:-1], walls[1:], strict=True)
    ]


def _plant(rooms: list[Room], random: np.random.Generator) -> None:
    usual = ["office", "meeting room", "storage", "toilet", "kitchen", "plant room"]
    drawn = [rooms[i] for i in random.permutation(len(rooms)) if rooms[i].function in usual]
    for room in drawn[:MISLABELS]:
        wrong = random.choice([function for function in usual if function != room.function])
        room.long_name, room.planted = f"{wrong.capitalize()} {room.number}", "mislabel"
    for room in drawn[MISLABELS : MISLABELS + UNNAMED]:
        room.long_name, room.planted = "Room", "unnamed"
    walled_in, resized = [room for room in drawn if room.function == "office"][-2:]
    walled_in.doors, walled_in.planted = 0, "unreachable"
    resized.stored_area, resized.planted = round(2.5 * resized.stored_area, 2), "area"
