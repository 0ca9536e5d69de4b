"""Storeys, and which of them are occupied and above ground."""

from collections import Counter
from statistics import median

from ifcopenshell.util.element import get_aggregate, get_pset

from warehouse.readers.ifc.bodies import Bodies
from warehouse.readers.ifc.file import Entity
from warehouse.readers.ifc.rooms import Row

HALF_STOREY = 1.5  # m
LOWEST_STOREY = 2.0  # m; levels nearer than this are one split storey
SMALLEST_SHARE = 0.1  # of the largest storey's area; less is a stair head or a lift room


def read_storeys(model: Entity, bodies: Bodies, tables: dict[str, list[Row]]) -> list[Row]:
    """A row a storey, with the evidence and the role that follows from it."""
    rows = [_storey(each, bodies, tables["spaces"]) for each in model.by_type("IfcBuildingStorey")]
    building_of = {row["global_id"]: row["building"] for row in rows}
    # Merged files file their doors under a copy of the building that has no rooms.
    buildings = {row["building"] for row in rows if row["room_count"]}
    if len(buildings) < 2:
        _judge(rows, tables)
        return rows
    for building in buildings:
        own = {
            name: [row for row in tables[name] if building_of.get(row["storey_id"]) == building]
            for name in ("doors", "windows", "stairs")
        }
        _judge([row for row in rows if row["building"] == building], own)
    return rows


def _judge(rows: list[Row], tables: dict[str, list[Row]]) -> None:
    """Count the doors, windows and stairs of one building's storeys, and give them roles."""
    placed = sorted((row for row in rows if row["floor"] is not None), key=lambda row: row["floor"])
    # Tools often file an element under a reference level, so these go by their height.
    levels = {
        "door_count": [row["elevation"] for row in tables["doors"] if "elevation" in row],
        "window_count": [
            row["elevation"] - 0.9  # a usual sill
            for row in tables["windows"]
            if "elevation" in row and row["height"] > row["depth"]  # no skylight
        ],
        "stair_count": [
            row["elevation"] + end
            for row in tables["stairs"]
            if "elevation" in row
            for end in (0, row["height"])
        ],
    }
    with_rooms = [row for row in placed if row["room_count"]]
    for column, heights in levels.items():
        for height in heights if placed else ():
            near = [row for row in with_rooms if abs(row["floor"] - height) < LOWEST_STOREY]
            min(near or placed, key=lambda row: abs(row["floor"] - height))[column] += 1
    _give_roles(placed)


def storeys_above_ground(model: Entity, storeys: list[Row]) -> int | None:
    counts = Counter(row["building"] for row in storeys if row.get("role") == "above_ground")
    buildings = {row["building"] for row in storeys if row["room_count"]}
    each = {counts[building] for building in buildings} if len(buildings) > 1 else {counts.total()}
    if len(each) > 1:  # several buildings, which differ
        return None
    count = each.pop()
    has_roof = model.by_type("IfcRoof") or any(
        slab.PredefinedType == "ROOF" for slab in model.by_type("IfcSlab")
    )
    # One storey without a roof may be one flat of a block.
    return count if count > 1 or (count and has_roof) else None


def _storey(storey: Entity, bodies: Bodies, rooms: list[Row]) -> Row:
    own = [room for room in rooms if room["storey_id"] == storey.GlobalId]
    floors = [room["elevation"] for room in own if "elevation" in room]
    level = bodies.level(storey)
    stated = level if storey.Elevation is None else storey.Elevation * bodies.metres
    building = get_aggregate(storey)
    if building and building.is_a("IfcBuildingStorey"):  # it is a part of another storey
        building = get_aggregate(building)
    above = get_pset(storey, "Pset_BuildingStoreyCommon", "AboveGround")
    return {
        "global_id": storey.GlobalId,
        "name": storey.Name,
        "building": building and building.GlobalId,
        "elevation": stated,
        "floor": median(floors) if floors else stated if level is None else level,
        "room_count": len(own),
        "room_area": sum(room["area"] or 0 for room in own) or None,
        "stated_above_ground": above if isinstance(above, bool) else None,
    } | dict.fromkeys(("door_count", "window_count", "stair_count"), 0)


def _give_roles(storeys: list[Row]) -> None:
    largest = max((row["room_area"] or 0 for row in storeys), default=0)
    occupied: list[Row] = []
    for row in storeys:
        openings = row["door_count"] + row["window_count"]
        if not (openings + row["stair_count"] if row["room_count"] else openings > 2):
            row["role"] = "unoccupied"
        elif occupied and row["floor"] - occupied[-1]["floor"] < LOWEST_STOREY:
            row["role"] = "split_level"
        else:
            occupied.append(row)
    if len(occupied) > 1 and (occupied[-1]["room_area"] or largest) < SMALLEST_SHARE * largest:
        occupied.pop()["role"] = "roof_access"
    ground = _ground(occupied)
    for row in occupied if ground else ():
        row["role"] = "above_ground" if ground and row["floor"] >= ground["floor"] else "basement"


def _ground(occupied: list[Row]) -> Row | None:
    # Some tools write AboveGround = false for every storey, and some true.
    if {row["stated_above_ground"] for row in occupied} >= {True, False}:
        return next(row for row in occupied if row["stated_above_ground"])
    at_zero = [row for row in occupied if abs(row["elevation"] or 0) <= HALF_STOREY]
    if at_zero:
        return min(at_zero, key=lambda row: abs(row["elevation"] or 0))
    # Elevations are altitudes. The lowest storey is the ground if it has windows like the rest.
    most = max((row["window_count"] for row in occupied), default=0)
    return occupied[0] if most and occupied[0]["window_count"] >= most / 2 else None
