"""Rooms, with their properties and boundaries."""

from collections.abc import Iterator
from typing import Any

from ifcopenshell.util.element import get_psets
from ifcopenshell.util.unit import get_project_unit, get_unit_scale

from warehouse.readers.ifc.bodies import Bodies
from warehouse.readers.ifc.file import Entity, optional
from warehouse.readers.ifc.parts import split_room

Row = dict[str, Any]

STORED = {  # column: the names that tools give it, best first, and the power of its unit
    "stored_area": (("netfloorarea", "grossfloorarea", "gsa bim area", "area"), 2),
    "stored_perimeter": (("netperimeter", "grossperimeter", "perimeter"), 1),
    "stored_height": (("height", "finishceilingheight", "unbounded height"), 1),
}
KINDS = {
    "IfcDoor": "door",
    "IfcWindow": "window",
    "IfcWall": "wall",
    "IfcCurtainWall": "curtain_wall",
    "IfcSlab": "slab",
    "IfcRoof": "slab",
    "IfcCovering": "slab",
    "IfcStair": "stair",
    "IfcVirtualElement": "virtual",
}


def unit_scales(model: Entity) -> dict[int, float]:
    """Metres in the unit of length, and m² in that of area: mm often go with m²."""
    length, area = (get_project_unit(model, kind) for kind in ("LENGTHUNIT", "AREAUNIT"))
    metres = get_unit_scale(length) if length else 1.0
    return {1: metres, 2: get_unit_scale(area) if area else metres**2}


def on_storey(storey: Entity) -> Row:
    return {"storey": storey and storey.Name, "storey_id": storey and storey.GlobalId}


def storey_of(element: Entity) -> Entity:
    """Rooms are aggregated into storeys, elements contained in them, and tools mix the two."""
    for _ in range(20):  # a faulty file may hold a cycle
        if element is None or element.is_a("IfcBuildingStorey"):
            return element
        parents = [link.RelatingObject for link in element.Decomposes]
        containers = optional(element, "ContainedInStructure") or ()
        parents += [link.RelatingStructure for link in containers]
        element = parents[0] if parents else None
    return None


def read_properties(space: Entity) -> list[Row]:
    """Quantities come first, as they are the better source of a stored measure."""
    return [
        {
            "property_set": group,
            "name": name,
            "value": None if value is None else str(value),
            "number": float(value) if type(value) in (int, float) else None,
        }
        for sets in (get_psets(space, qtos_only=True), get_psets(space, psets_only=True))
        for group, values in sets.items()
        for name, value in values.items()
        if name != "id"
    ]


def read_room(space: Entity, properties: list[Row], bodies: Bodies, units: dict[int, float]) -> Row:
    numbers = {
        str(row["name"]).lower(): row["number"]
        for row in reversed(properties)
        if (row["number"] or 0) > 0
    }
    row: Row = {
        column: next((numbers[name] * units[power] for name in names if name in numbers), None)
        for column, (names, power) in STORED.items()
    }
    body = bodies.of(space) or bodies.outline(space)
    if body and body.plan:
        height = body.top - body.bottom
        row |= {
            "footprint": body.plan,
            "parts": [
                {"footprint": plan, "elevation": bottom, "height": top - bottom}
                for plan, bottom, top in split_room(body)
            ],
            "elevation": body.bottom,
            "area": body.plan.area,
            "perimeter": body.plan.length,
            "height": height if height > 0.01 else row["stored_height"],
        }
    else:
        row |= {measure: row[f"stored_{measure}"] for measure in ("area", "perimeter", "height")}
    names = {"name": space.Name or None, "long_name": space.LongName or None}
    return row | names | {"global_id": space.GlobalId}


def read_boundaries(space: Entity) -> Iterator[Row]:
    for boundary in space.BoundedBy:
        element = boundary.RelatedBuildingElement
        is_virtual = boundary.PhysicalOrVirtualBoundary == "VIRTUAL"
        kinds = (kind for name, kind in KINDS.items() if element and element.is_a(name))
        pair = optional(boundary, "CorrespondingBoundary")
        is_second = boundary.is_a("IfcRelSpaceBoundary2ndLevel") or "2nd" in (boundary.Name or "")
        yield {
            "global_id": boundary.GlobalId,
            "level": 2 if is_second else 1,
            "kind": next(kinds, "virtual" if is_virtual else None),
            "element_id": element.GlobalId if element else None,
            "element_class": element.is_a() if element else None,
            "side": (boundary.InternalOrExternalBoundary or "notdefined").lower(),
            "other_global_id": pair and pair.RelatingSpace and pair.RelatingSpace.GlobalId,
        }
