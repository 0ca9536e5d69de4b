"""The bodies of elements, in metres of the model's coordinates."""

from contextlib import suppress

import ifcopenshell.geom
import numpy as np
import shapely

from warehouse.readers.ifc.body import Body
from warehouse.readers.ifc.file import Entity
from warehouse.readers.ifc.solids import Detail, NeedsTessellation, Solids, axes, ring

BODIES = ("body", "body-fallback", "facetation", "reference", "")  # the best first
# A faulty shape lacks a value, has one of the wrong kind, or holds itself. It costs one element.
UNREAD = (NeedsTessellation, AttributeError, TypeError, ValueError, IndexError, RecursionError)


class Bodies:
    def __init__(self, metres: float) -> None:
        self.metres = metres  # in the model's unit
        self._solids = Solids()
        self._placements: dict[int, np.ndarray] = {}
        self._settings = ifcopenshell.geom.settings()
        self._settings.set("use-world-coords", True)
        self._settings.set("disable-opening-subtractions", True)

    def of(self, element: Entity, detail: Detail = "exact") -> Body | None:
        """None if it has no usable body."""
        shapes = _shapes(element)
        shape = next((shapes[name] for name in BODIES if name in shapes), None)
        if shape is None:
            return None
        try:
            return self._placed(self._solids.of(shape, detail), element)
        except NeedsTessellation:
            return self._tessellate(element, shape)
        except UNREAD:
            return None  # the caller reports the elements that have no body

    def outline(self, element: Entity) -> Body | None:
        """The flat body of a room that is exported as a 2D footprint."""
        with suppress(KeyError, *UNREAD):
            items = _shapes(element)["footprint"].Items
            curves = [
                curve
                for item in items
                for curve in (item.Elements if item.is_a("IfcGeometricSet") else [item])
            ]
            lines = shapely.union_all([shapely.linestrings(ring(curve)) for curve in curves])
            faces = [
                [shapely.get_coordinates(each, include_z=True) for each in shapely.get_rings(part)]
                for part in shapely.get_parts(shapely.force_3d(shapely.build_area(lines)))
            ]
            return self._placed(Body.of_faces(faces), element)
        return None

    def level(self, element: Entity) -> float | None:
        with suppress(*UNREAD):
            if placement := element.ObjectPlacement:
                return float(self._placement(placement)[2, 3] * self.metres)
        return None

    def _placed(self, body: Body, element: Entity) -> Body:
        return body.moved(self._placement(element.ObjectPlacement) * self.metres)

    def _placement(self, placement: Entity) -> np.ndarray:
        if placement is None:
            return np.eye(4)
        if placement.id() not in self._placements:
            if not placement.is_a("IfcLocalPlacement"):
                raise NeedsTessellation
            parent = self._placement(placement.PlacementRelTo)
            self._placements[placement.id()] = parent @ axes(placement.RelativePlacement)
        return self._placements[placement.id()]

    def _tessellate(self, element: Entity, shape: Entity) -> Body | None:
        try:
            made: Entity = ifcopenshell.geom.create_shape(self._settings, element, shape)
        except RuntimeError:
            return None
        triangles = made.geometry.faces
        return Body.of_triangles(made.geometry.verts, triangles) if triangles else None


def _shapes(element: Entity) -> dict[str, Entity]:
    """Its first shape of each name. An opening of a Reference View is a "Reference"."""
    shapes = element.Representation.Representations if element.Representation else ()
    return {(each.RepresentationIdentifier or "").lower(): each for each in reversed(shapes or ())}
