"""The synthetic office as IFC4: rooms, walls, slabs, doors, windows and stairs, no boundaries."""

import math
import uuid
from itertools import count, groupby
from pathlib import Path
from typing import Any

import ifcopenshell
import ifcopenshell.guid

from citytwin.demo.office import DEPTH, FLOORS, LENGTH, SLAB, STOREY, WALL, Room
from citytwin.demo.town import CRS, Building, ground_level

CLEAR = STOREY - SLAB
DOOR, WINDOW = (0.9, 0.0, 2.1), (1.2, 0.9, 1.5)  # width, sill and height, m
Box = tuple[float, float, float, float]  # west, south, east, north


class Model:
    """An IFC file whose GlobalIds are the same every time, and whose equal boxes share a solid."""

    def __init__(self) -> None:
        self.file: Any = ifcopenshell.file(schema="IFC4")
        self._serials = count()
        self._solids: dict[tuple[float, ...], Any] = {}
        self.origin = self.axes(0, 0, 0)
        self.context = self.file.createIfcGeometricRepresentationContext(
            None, "Model", 3, 1e-5, self.origin
        )

    def add(self, kind: str, **attributes: object) -> Any:
        serial = uuid.uuid5(uuid.NAMESPACE_OID, f"citytwin office {next(self._serials)}")
        return self.file.create_entity(kind, ifcopenshell.guid.compress(serial.hex), **attributes)

    def axes(self, *point: float) -> Any:
        location = self.file.createIfcCartesianPoint([round(float(each), 3) for each in point])
        return self.file.createIfcAxis2Placement3D(location)

    def gather(self, whole: Any, parts: list[Any]) -> None:
        self.add("IfcRelAggregates", RelatingObject=whole, RelatedObjects=parts)

    def box(self, kind: str, storey: Any, box: Box, z: float, height: float, **more: object) -> Any:
        west, south, east, north = box
        size = tuple(round(float(each), 3) for each in (east - west, north - south, height))
        if size not in self._solids:
            profile = self.file.createIfcRectangleProfileDef("AREA", None, None, *size[:2])
            up = self.file.createIfcDirection((0.0, 0.0, 1.0))
            self._solids[size] = self.file.createIfcExtrudedAreaSolid(
                profile, self.origin, up, size[2]
            )
        body = self.file.createIfcShapeRepresentation(
            self.context, "Body", "SweptSolid", [self._solids[size]]
        )
        middle = self.axes((west + east) / 2, (south + north) / 2, z)
        return self.add(
            kind,
            ObjectPlacement=self.file.createIfcLocalPlacement(storey.ObjectPlacement, middle),
            Representation=self.file.createIfcProductDefinitionShape(None, None, [body]),
            **more,
        )


def write_ifc(rooms: list[Room], tower: Building, path: Path) -> None:
    model = Model()
    file = model.file
    units = [
        file.createIfcSIUnit(None, "LENGTHUNIT", None, "METRE"),
        file.createIfcSIUnit(None, "AREAUNIT", None, "SQUARE_METRE"),
    ]
    project = model.add(
        "IfcProject",
        Name="citytwin demo (synthetic)",
        RepresentationContexts=[model.context],
        UnitsInContext=file.createIfcUnitAssignment(units),
    )
    centre = tower.shape.centroid
    file.createIfcMapConversion(
        model.context,
        file.createIfcProjectedCRS(CRS),
        *tower.shape.exterior.coords[3],  # the south-west corner
        float(ground_level(centre.x, centre.y)),
        math.cos(tower.turn),
        math.sin(tower.turn),
    )
    site = model.add("IfcSite", Name="Site")
    building = model.add("IfcBuilding", Name=tower.address)
    model.gather(project, [site])
    model.gather(site, [building])
    floors = groupby(rooms, lambda room: room.floor)
    model.gather(building, [_storey(model, floor, list(its)) for floor, its in floors])
    file.write(path)


def _storey(model: Model, floor: int, rooms: list[Room]) -> Any:
    storey = model.add(
        "IfcBuildingStorey",
        Name=f"Floor {floor:02d}",
        Elevation=round(floor * STOREY, 3),
        ObjectPlacement=model.file.createIfcLocalPlacement(None, model.axes(0, 0, floor * STOREY)),
    )
    elements = [model.box("IfcSlab", storey, (0, 0, LENGTH, DEPTH), -SLAB, SLAB)]

    def wall(west: float, south: float, east: float, north: float) -> Any:
        elements.append(model.box("IfcWall", storey, (west, south, east, north), 0, CLEAR))
        return elements[-1]

    def fill(kind: str, host: Any, x: float, south: float) -> None:
        width, sill, height = DOOR if kind == "IfcDoor" else WINDOW
        place = (storey, (x - width / 2, south, x + width / 2, south + WALL), sill, height)
        opening = model.box("IfcOpeningElement", *place)
        filling = model.box(kind, *place, OverallHeight=height, OverallWidth=width)
        model.add("IfcRelVoidsElement", RelatingBuildingElement=host, RelatedOpeningElement=opening)
        model.add(
            "IfcRelFillsElement", RelatingOpeningElement=opening, RelatedBuildingElement=filling
        )
        elements.append(filling)

    _, low, _, high = rooms[0].box  # the corridor
    facades, inner = {-1: 0.0, 1: DEPTH - WALL}, {-1: low - WALL, 1: high}
    long = {y: wall(WALL, y, LENGTH - WALL, y + WALL) for y in (*facades.values(), *inner.values())}
    wall(0, 0, WALL, DEPTH)
    wall(LENGTH - WALL, 0, LENGTH, DEPTH)
    for room in rooms[1:]:
        west, south, east, north = room.box
        if east < LENGTH - 2 * WALL:
            wall(east, south, east + WALL, north)
        for kind, number, y in (
            ("IfcDoor", room.doors, inner[room.side]),
            ("IfcWindow", room.windows, facades[room.side]),
        ):
            for each in range(number):
                fill(kind, long[y], west + (east - west) * (each + 0.5) / number, y)
        if room.function == "lobby":
            fill("IfcDoor", long[0.0], (west + east) / 2, 0.0)
        if room.function == "stair" and floor < FLOORS - 1:
            flight = (west + 0.1, south + 1.5, east - 0.1, north - 0.1)
            elements.append(model.box("IfcStair", storey, flight, 0, STOREY))
    if floor == FLOORS - 1:
        elements.append(model.box("IfcSlab", storey, (0, 0, LENGTH, DEPTH), CLEAR, SLAB))
    model.add(
        "IfcRelContainedInSpatialStructure", RelatedElements=elements, RelatingStructure=storey
    )
    model.gather(storey, [_space(model, storey, room) for room in rooms])
    return storey


def _space(model: Model, storey: Any, room: Room) -> Any:
    space = model.box(
        "IfcSpace", storey, room.box, 0, CLEAR, Name=room.number, LongName=room.long_name
    )
    room.global_id = space.GlobalId
    area = model.file.createIfcQuantityArea("NetFloorArea", None, None, float(room.stored_area))
    quantities = model.add("IfcElementQuantity", Name="Qto_SpaceBaseQuantities", Quantities=[area])
    model.add(
        "IfcRelDefinesByProperties", RelatedObjects=[space], RelatingPropertyDefinition=quantities
    )
    return space
