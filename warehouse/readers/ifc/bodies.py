"""The bodies of elements. Extrusions and flat faces are read directly; the rest is tessellated."""

from dataclasses import dataclass
from functools import cached_property

import ifcopenshell.geom
import numpy as np
import shapely

from warehouse.readers.ifc.file import Entity

GRID = 1e-4  # m; closes the cracks between faces
Face = list[np.ndarray]  # the outer ring, then the holes


class NeedsTessellation(Exception):
    """A shape that is not read directly."""


@dataclass
class Body:
    faces: list[Face]  # in metres; enough of them to cover its plan and reach all its corners

    @cached_property
    def corners(self) -> np.ndarray:
        return np.concatenate([face[0] for face in self.faces])

    @property
    def bottom(self) -> float:
        return float(self.corners[:, 2].min())

    @property
    def top(self) -> float:
        return float(self.corners[:, 2].max())

    @cached_property
    def hull(self) -> shapely.Geometry:
        return shapely.convex_hull(shapely.linestrings(self.corners[:, :2]))

    @cached_property
    def plan(self) -> shapely.Geometry | None:
        """What it covers, seen from above."""
        rings = ([ring[:, :2] for ring in face if len(ring) > 2] for face in self.faces)
        flat = np.array([shapely.Polygon(each[0], each[1:]) for each in rings if each])
        flat = shapely.make_valid(flat[shapely.area(flat) > 1e-6], method="structure")
        plan = shapely.simplify(shapely.union_all(flat, grid_size=GRID), 10 * GRID)
        parts = [part for part in shapely.get_parts(plan) if part.area > 1e-4]
        return shapely.set_precision(shapely.union_all(parts), 0) if parts else None


class Bodies:
    def __init__(self, metres: float) -> None:
        self.metres = metres  # in the model's unit
        self._placements: dict[int, np.ndarray] = {}
        self._settings = ifcopenshell.geom.settings()
        self._settings.set("use-world-coords", True)
        self._settings.set("disable-opening-subtractions", True)

    def of(self, element: Entity, uncut: bool = False) -> Body | None:
        """None if it has no usable body. `uncut` ignores clippings, such as a wall's by a roof."""
        shapes = element.Representation.Representations if element.Representation else ()
        shape = next((each for each in shapes if _is_body(each)), None)
        if shape is None:
            return None
        try:
            faces = [face for item in shape.Items for face in self._faces(item, uncut)]
            faces = _moved(faces, self._placement(element.ObjectPlacement) * self.metres)
        except NeedsTessellation:
            faces = self._tessellate(element, shape)
        return Body(faces) if faces else None

    def level(self, element: Entity) -> float | None:
        placement = element.ObjectPlacement
        try:
            return float(self._placement(placement)[2, 3] * self.metres) if placement else None
        except NeedsTessellation:
            return None

    def _placement(self, placement: Entity) -> np.ndarray:
        if placement is None:
            return np.eye(4)
        if placement.id() not in self._placements:
            if not placement.is_a("IfcLocalPlacement"):
                raise NeedsTessellation
            parent = self._placement(placement.PlacementRelTo)
            self._placements[placement.id()] = parent @ _axes(placement.RelativePlacement)
        return self._placements[placement.id()]

    def _faces(self, item: Entity, uncut: bool) -> list[Face]:
        match item.is_a():
            case "IfcBooleanClippingResult" if uncut:
                return self._faces(item.FirstOperand, uncut)
            case "IfcExtrudedAreaSolid":
                return _extrusion(item)
            case "IfcFacetedBrep" | "IfcAdvancedBrep":
                return [_face(face) for face in item.Outer.CfsFaces]
        raise NeedsTessellation

    def _tessellate(self, element: Entity, shape: Entity) -> list[Face]:
        try:
            made: Entity = ifcopenshell.geom.create_shape(self._settings, element, shape)
        except RuntimeError:  # the caller reports the elements that have no body
            return []
        corners = np.reshape(made.geometry.verts, (-1, 3))
        triangles = np.array(made.geometry.faces, int).reshape(-1, 3)
        return [[triangle] for triangle in corners[triangles]]


def _is_body(shape: Entity) -> bool:
    name = (shape.RepresentationIdentifier or "body").lower()
    # An opening of a Reference View is a "Reference".
    return name in ("body", "body-fallback", "facetation", "reference")


def _axes(position: Entity) -> np.ndarray:
    """ifcopenshell's own get_axis2placement is slower, and fails under a debugger or coverage."""
    matrix = np.eye(4)
    if position is None:
        return matrix
    origin, ahead, up = position.Location[0], position.RefDirection, getattr(position, "Axis", None)
    matrix[: len(origin), 3] = origin
    if ahead or up:
        z = np.array(up[0] if up else (0, 0, 1), float)
        z /= np.linalg.norm(z)
        x = np.array(
            (*ahead[0], 0)[:3] if ahead else (1, 0, 0) if z[1:].any() else (0, 1, 0), float
        )
        x -= x @ z * z
        if not (length := np.linalg.norm(x)) > 1e-9:
            raise NeedsTessellation
        x /= length
        y = x[[2, 0, 1]] * z[[1, 2, 0]] - x[[1, 2, 0]] * z[[2, 0, 1]]  # np.cross, quicker
        matrix[:3, :3] = np.transpose([x, y, z])
    return matrix


def _moved(faces: list[Face], matrix: np.ndarray) -> list[Face]:
    turn, shift = matrix[:3, :3].T, matrix[:3, 3]
    return [[ring @ turn + shift for ring in face] for face in faces]


def _face(face: Entity) -> Face:
    bounds = sorted(face.Bounds, key=lambda bound: not bound.is_a("IfcFaceOuterBound"))
    return [np.array([point[0] for point in _loop(bound.Bound)]) for bound in bounds]


def _loop(loop: Entity) -> list[Entity]:
    if loop.is_a("IfcPolyLoop"):
        return list(loop.Polygon)
    if not loop.is_a("IfcEdgeLoop"):
        raise NeedsTessellation
    points = []
    for oriented in loop.EdgeList:
        edge = oriented.EdgeElement
        curve = edge.EdgeGeometry
        curve = curve.BasisCurve if curve.is_a("IfcTrimmedCurve") else curve
        if not (curve.is_a("IfcLine") or (curve.is_a("IfcPolyline") and len(curve.Points) == 2)):
            raise NeedsTessellation
        points.append((edge.EdgeStart if oriented.Orientation else edge.EdgeEnd).VertexGeometry)
    return points


def _extrusion(solid: Entity) -> list[Face]:
    base = [np.column_stack([ring, np.zeros(len(ring))]) for ring in _profile(solid.SweptArea)]
    direction = np.array(solid.ExtrudedDirection.DirectionRatios)
    sweep = direction / np.linalg.norm(direction) * solid.Depth
    faces = [base, [ring + sweep for ring in base]]
    axes = _axes(solid.Position)
    if np.abs(axes[:2, :3] @ sweep).max() > 1e-9 * solid.Depth:  # its sides show from above
        for a, b in zip(base[0], np.roll(base[0], 1, axis=0), strict=True):
            faces.append([np.array([a, b, b + sweep, a + sweep])])
    return _moved(faces, axes)


def _profile(profile: Entity) -> Face:
    match profile.is_a():
        case "IfcRectangleProfileDef":
            box = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2 * (profile.XDim, profile.YDim)
            axes = _axes(profile.Position)
            return [box @ axes[:2, :2].T + axes[:2, 3]]
        case "IfcArbitraryClosedProfileDef":
            return [_ring(profile.OuterCurve)]
        case "IfcArbitraryProfileDefWithVoids":
            return [_ring(curve) for curve in (profile.OuterCurve, *profile.InnerCurves)]
    raise NeedsTessellation


def _ring(curve: Entity) -> np.ndarray:
    if curve.is_a("IfcPolyline"):
        return np.array([point[0][:2] for point in curve.Points])
    if curve.is_a("IfcIndexedPolyCurve") and not curve.Segments:
        return np.array(curve.Points.CoordList)[:, :2]
    raise NeedsTessellation
