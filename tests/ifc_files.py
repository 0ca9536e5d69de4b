"""Small IFC models, drawn in metres and written in any schema and unit."""

import math
from collections import defaultdict

import ifcopenshell
import ifcopenshell.guid

from transforms.spaces import space_edges
from transforms.step import start_build
from warehouse.messages import no_progress

METRES = {"m": 1.0, "mm": 0.001, "foot": 0.3048, "inch": 0.0254}
EDGES = """
    SELECT a.model, least(a.name, b.name), greatest(a.name, b.name), kind, accessible
    FROM space_edges
    JOIN spaces AS a ON a.space_id = space_a JOIN spaces AS b ON b.space_id = space_b
"""


class Drawing:
    def __init__(self, schema="IFC4", unit="m"):
        self.file, self.metres, self.storeys = ifcopenshell.file(schema=schema), METRES[unit], {}
        self.new = new = self.file.create_entity
        units = [
            self._unit("LENGTHUNIT", "METRE", unit, 1),
            self._unit("AREAUNIT", "SQUARE_METRE", unit, 2),
        ]
        self.context = new("IfcGeometricRepresentationContext", None, "Model", 3, 1e-5, self._at(0))
        self.project = self.rooted(
            "IfcProject",
            UnitsInContext=new("IfcUnitAssignment", units),
            RepresentationContexts=[self.context],
        )

    def rooted(self, kind, **values):
        return self.new(kind, GlobalId=ifcopenshell.guid.new(), **values)

    def room(self, name, box, z=0.0, height=2.7):
        room = self.solid("IfcSpace", box, z, height, Name=name)
        if z not in self.storeys:
            self.storeys[z] = self.rooted(
                "IfcBuildingStorey", Name=f"At {z:g}", Elevation=z / self.metres
            )
        self.rooted("IfcRelAggregates", RelatingObject=self.storeys[z], RelatedObjects=[room])
        return room

    def solid(self, kind, box, z=0.0, height=2.7, **values):
        """An upright box: x0, y0, x1, y1."""
        element = self.rooted(kind, **values)
        if box:
            element.ObjectPlacement = self.new("IfcLocalPlacement", None, self._at(0))
            self.shape(element, self.prism(box, z, height))
        return element

    def outline(self, box):
        x0, y0, x1, y1 = box
        ring = [self.point(*each) for each in ((x0, y0), (x1, y0), (x1, y1), (x0, y1))]
        return self.new("IfcPolyline", [*ring, ring[0]])

    def prism(self, box, z, height):
        profile = self.new("IfcArbitraryClosedProfileDef", "AREA", None, self.outline(box))
        up = self.towards(0, 0, 1)
        return self.new("IfcExtrudedAreaSolid", profile, self._at(z), up, height / self.metres)

    def shape(self, element, *items):
        body = self.new("IfcShapeRepresentation", self.context, "Body", "SweptSolid", items)
        element.Representation = self.new("IfcProductDefinitionShape", None, None, [body])

    def cut(self, wall, box, filling=None, z=0.0, height=2.1):
        hole = self.solid("IfcOpeningElement", box, z, height)
        self.rooted("IfcRelVoidsElement", RelatingBuildingElement=wall, RelatedOpeningElement=hole)
        if filling:
            self.rooted(
                "IfcRelFillsElement",
                RelatingOpeningElement=hole,
                RelatedBuildingElement=self.rooted(filling),
            )

    def move(self, x, y, z, degrees):
        """Put all that is drawn on a site that is turned and shifted."""
        ahead = self.towards(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), 0)
        axes = self.new("IfcAxis2Placement3D", self.point(x, y, z), self.towards(0, 0, 1), ahead)
        placements = self.file.by_type("IfcLocalPlacement")
        site = self.new("IfcLocalPlacement", None, axes)
        for placement in placements:
            placement.PlacementRelTo = site

    def towards(self, *direction):
        return self.new("IfcDirection", [float(each) for each in direction])

    def state_area(self, room, value):
        area = self.new("IfcQuantityArea", Name="NetFloorArea", AreaValue=value)
        self.define(room, self.rooted("IfcElementQuantity", Name="Base", Quantities=[area]))

    def define(self, element, values):
        self.rooted(
            "IfcRelDefinesByProperties", RelatedObjects=[element], RelatingPropertyDefinition=values
        )

    def save(self, path):
        path.parent.mkdir(exist_ok=True)
        self.file.write(str(path))
        return path

    def point(self, *metres):
        return self.new("IfcCartesianPoint", [each / self.metres for each in metres])

    def _at(self, z):
        return self.new("IfcAxis2Placement3D", self.point(0, 0, z))

    def _unit(self, kind, name, unit, power):
        prefix = "MILLI" if unit == "mm" and power == 1 else None
        si = self.new("IfcSIUnit", None, kind, prefix, name)
        if unit in ("m", "mm"):
            return si
        factor = self.new("IfcMeasureWithUnit", self.new("IfcReal", self.metres**power), si)
        exponents = self.new("IfcDimensionalExponents", power, 0, 0, 0, 0, 0, 0)
        label = unit if power == 1 else f"square {unit}"
        return self.new("IfcConversionBasedUnit", exponents, kind, label, factor)


def item_of(element):
    return element.Representation.Representations[0].Items[0]


def three_rooms(schema="IFC4", unit="m"):
    """A, B and C, 4 by 3 m, in a row along one wall. A has the entrance, and a door to B."""
    drawing = Drawing(schema, unit)
    for number, name in enumerate("ABC"):
        drawing.room(name, (4.2 * number, 0, 4.2 * number + 4, 3))
    front = drawing.solid("IfcWall", (0, -0.3, 12.4, 0))
    drawing.cut(front, (1, -1, 2, 1), "IfcDoor")
    drawing.cut(front, (9, -0.3, 11, 0), "IfcWindow", z=1, height=1)
    drawing.cut(drawing.solid("IfcWall", (4, 0, 4.2, 3)), (4, 1, 4.2, 2), "IfcDoor")
    drawing.last_wall = drawing.solid("IfcWall", (8.2, 0, 8.4, 3))
    return drawing


def build_edges(twin):
    """The edges of each model by room name, without the later steps."""
    with twin._writing() as con, start_build(con, no_progress) as build:
        space_edges.run(build)
        edges = defaultdict(set)
        for model, *edge in con.execute(EDGES).fetchall():
            edges[model].add(tuple(edge))
        return edges
