"""One IFC file as the rows of each table."""

from collections import defaultdict
from pathlib import Path

from warehouse.errors import CitytwinError
from warehouse.readers.ifc.bodies import Bodies
from warehouse.readers.ifc.elements import read_fillings, read_openings, read_stairs, read_walls
from warehouse.readers.ifc.file import Entity, open_ifc
from warehouse.readers.ifc.place import read_map_place, read_site
from warehouse.readers.ifc.rooms import (
    Row,
    read_boundaries,
    read_properties,
    read_room,
    storey_of,
    unit_scales,
)
from warehouse.readers.ifc.storeys import read_storeys, storeys_above_ground


def read_ifc(path: Path, notes: list[str]) -> dict[str, list[Row]]:
    with open_ifc(path, notes) as model:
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
    seen = set()
    for number, space in enumerate(model.by_type("IfcSpace"), 1):
        if not space.GlobalId or space.GlobalId in seen:
            cause = "duplicate" if space.GlobalId else "unusable"
            reason = f"Room {space.Name} (#{space.id()}) has no GlobalId of its own."
            tables["rejects"].append(
                {"row_number": number, "id": space.GlobalId, "cause": cause, "reason": reason}
            )
            continue
        seen.add(space.GlobalId)
        key = {"space_id": f"{stem}:{space.GlobalId}"}
        storey = storey_of(space) or storey_of(contained.get(space.id()))
        where = {"storey": storey and storey.Name, "storey_id": storey and storey.GlobalId}
        properties = read_properties(space)
        room = read_room(space, properties, bodies, units)
        tables["space_parts"] += [key | row for row in room.pop("parts", ())]
        tables["spaces"].append(key | where | room)
        tables["space_properties"] += [key | row for row in properties]
        tables["space_boundaries"] += [key | row for row in read_boundaries(space)]
    return tables
