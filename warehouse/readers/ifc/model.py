"""One IFC file as the rows of each table."""

from collections import defaultdict
from pathlib import Path
from statistics import median

from warehouse.errors import CitytwinError
from warehouse.readers.ifc.bodies import Bodies
from warehouse.readers.ifc.elements import read_fillings, read_openings, read_stairs, read_walls
from warehouse.readers.ifc.file import Entity, open_ifc
from warehouse.readers.ifc.place import read_map_place, read_site
from warehouse.readers.ifc.rooms import (
    Row,
    on_storey,
    read_boundaries,
    read_properties,
    read_room,
    storey_of,
    unit_scales,
)
from warehouse.readers.ifc.storeys import read_storeys, storeys_above_ground
from warehouse.readers.ifc.zones import find_zones

USUAL_AREAS = (0.5, 50_000)  # m², of a model's median room


def read_ifc(path: Path, notes: list[str]) -> dict[str, list[Row]]:
    with open_ifc(path, notes, lazy=True) as model:
        if not model.by_type("IfcSpace"):
            raise CitytwinError(
                f"{path} has no rooms (IfcSpace). Export the architectural model with its rooms "
                "or spaces included, or leave this file out."
            )
        units = unit_scales(model)
        bodies = Bodies(units[1])
        tables = _read_rooms(model, path.stem, bodies, units)
        tables["walls"] = list(read_walls(model, bodies))
        walls = {row["global_id"]: row.get("footprint") for row in tables["walls"]}
        tables["doors"] = list(read_fillings(model, "IfcDoor", bodies, walls))
        tables["windows"] = list(read_fillings(model, "IfcWindow", bodies, walls))
        tables["wall_openings"] = list(read_openings(model, bodies, walls))
        tables["stairs"] = list(read_stairs(model, bodies))
        tables["storeys"] = read_storeys(model, bodies, tables)
        plans = [row["footprint"] for row in tables["spaces"] if "footprint" in row]
        if plans and not USUAL_AREAS[0] < (area := median(p.area for p in plans)) < USUAL_AREAS[1]:
            notes.append(f"Its typical room has {area:.3g} m². Check the unit of the export.")
        summary = {
            "schema": model.schema,
            "application": next(
                (a.ApplicationFullName for a in model.by_type("IfcApplication")), None
            ),
            "length_unit": units[1],
            "storeys_above_ground": storeys_above_ground(model, tables["storeys"]),
        }
        tables["ifc_models"] = [summary | read_site(model) | read_map_place(model, units[1], plans)]
        return tables


def _read_rooms(
    model: Entity, stem: str, bodies: Bodies, units: dict[int, float]
) -> dict[str, list[Row]]:
    tables: dict[str, list[Row]] = defaultdict(list)
    contained = {
        element.id(): link.RelatingStructure
        for link in model.by_type("IfcRelContainedInSpatialStructure")
        for element in link.RelatedElements
    }
    found: dict[str, tuple[int, Entity, Row, list[Row]]] = {}
    for number, space in enumerate(model.by_type("IfcSpace"), 1):
        space_id = f"{stem}:{space.GlobalId}"
        if not space.GlobalId or space_id in found:
            cause = "duplicate" if space.GlobalId else "unusable"
            tables["rejects"].append(_reject(number, space, cause, "has no GlobalId of its own"))
            continue
        properties = read_properties(space)
        storey = storey_of(space) or storey_of(contained.get(space.id()))
        room = read_room(space, properties, bodies, units) | on_storey(storey)
        found[space_id] = number, space, room | {"space_id": space_id}, properties
    zones = find_zones([room for _, _, room, _ in found.values()])
    for space_id, (number, space, room, properties) in found.items():
        if space_id in zones:
            fault = "is a zone, such as a flat or a gross area: other rooms fill it"
            tables["rejects"].append(_reject(number, space, "unusable", fault))
            continue
        key = {"space_id": space_id}
        tables["space_parts"] += [key | row for row in room.pop("parts", ())]
        tables["spaces"].append(room)
        tables["space_properties"] += [key | row for row in properties]
        tables["space_boundaries"] += [key | row for row in read_boundaries(space)]
    return tables


def _reject(number: int, space: Entity, cause: str, fault: str) -> Row:
    reason = f"Room {space.Name} (#{space.id()}) {fault}."
    return {"row_number": number, "id": space.GlobalId, "cause": cause, "reason": reason}
