"""Extrusions, meshes and flat faces, read directly: far quicker than tessellating."""

from typing import Literal

import numpy as np

from warehouse.readers.ifc.body import Body, Face
from warehouse.readers.ifc.file import Entity, optional

# "uncut" ignores clippings, such as a wall's by a roof. "corners" also straightens edges.
Detail = Literal["exact", "uncut", "corners"]


class NeedsTessellation(Exception):
    """A shape that is not read directly."""


class Solids:
    """Shapes in their own coordinates and the model's unit."""

    def __init__(self) -> None:
        self._mapped: dict[tuple[int, Detail], Body] = {}

    def of(self, shape: Entity, detail: Detail) -> Body:
        return Body.joined([self._item(item, detail) for item in shape.Items])

    def _item(self, item: Entity, detail: Detail) -> Body:
        match item.is_a():
            case "IfcBooleanClippingResult" | "IfcBooleanResult":
                if detail != "exact" and item.Operator == "DIFFERENCE":
                    return self._item(item.FirstOperand, detail)
            case "IfcMappedItem":
                source = item.MappingSource
                if (key := (source.id(), detail)) not in self._mapped:
                    self._mapped[key] = self.of(source.MappedRepresentation, detail)
                return self._mapped[key].moved(
                    _operator(item.MappingTarget) @ axes(source.MappingOrigin)
                )
            case "IfcExtrudedAreaSolid":
                return _extrusion(item)
            case "IfcFacetedBrep" | "IfcAdvancedBrep":
                return _shells([item.Outer], detail)
            case "IfcShellBasedSurfaceModel" | "IfcFaceBasedSurfaceModel":
                return _shells(item[0], detail)
            case "IfcTriangulatedFaceSet":
                return Body.of_triangles(_listed_points(item), np.array(item.CoordIndex) - 1)
            case "IfcPolygonalFaceSet":
                points = _listed_points(item)
                rings = ((face[0], *(face[1] if len(face) > 1 else ())) for face in item.Faces)
                return Body.of_faces([[points[np.array(r) - 1] for r in face] for face in rings])
        raise NeedsTessellation


def axes(position: Entity) -> np.ndarray:
    """ifcopenshell's own get_axis2placement is slower, and fails under a debugger or coverage."""
    if position is None:
        return np.eye(4)
    return _frame(position.Location, position.RefDirection, optional(position, "Axis"))


def ring(curve: Entity) -> np.ndarray:
    if curve.is_a("IfcPolyline"):
        return np.array([point[0][:2] for point in curve.Points])
    if curve.is_a("IfcIndexedPolyCurve"):
        points, segments = np.array(curve.Points.CoordList)[:, :2], curve.Segments
        if not segments:
            return points
        if all(segment.is_a("IfcLineIndex") for segment in segments):
            return np.asarray(points[np.concatenate([each[0] for each in segments]) - 1])
    if curve.is_a("IfcCompositeCurve"):
        return np.concatenate(
            [ring(each.ParentCurve)[:: 1 if each.SameSense else -1] for each in curve.Segments]
        )
    raise NeedsTessellation


def _frame(origin: Entity, ahead: Entity, up: Entity) -> np.ndarray:
    matrix = np.eye(4)
    matrix[: len(origin[0]), 3] = origin[0]
    if ahead or up:
        z = _unit(np.array(up[0] if up else (0, 0, 1), float))
        x = np.array(
            (*ahead[0], 0)[:3] if ahead else (1, 0, 0) if z[1:].any() else (0, 1, 0), float
        )
        x = _unit(x - x @ z * z)
        y = x[[2, 0, 1]] * z[[1, 2, 0]] - x[[1, 2, 0]] * z[[2, 0, 1]]  # np.cross, quicker
        matrix[:3, :3] = np.transpose([x, y, z])
    return matrix


def _unit(direction: np.ndarray) -> np.ndarray:
    if not (length := (direction @ direction) ** 0.5) > 1e-9:
        raise NeedsTessellation
    return np.asarray(direction / length)


def _operator(target: Entity) -> np.ndarray:
    matrix = _frame(target.LocalOrigin, target.Axis1, optional(target, "Axis3"))
    if target.Axis2 and matrix[:3, 1] @ (*target.Axis2[0], 0)[:3] < 0:  # mirrored
        matrix[:3, 1] *= -1
    scale = target.Scale or 1
    matrix[:3, :3] *= (scale, *(optional(target, name) or scale for name in ("Scale2", "Scale3")))
    return matrix


def _listed_points(mesh: Entity) -> np.ndarray:
    points = np.array(mesh.Coordinates.CoordList)
    return points[np.array(mesh.PnIndex) - 1] if mesh.PnIndex else points


def _shells(shells: list[Entity], detail: Detail) -> Body:
    faces: list[Face] = []
    for face in (face for shell in shells for face in shell.CfsFaces):
        bounds = sorted(face.Bounds, key=lambda bound: not bound.is_a("IfcFaceOuterBound"))
        faces.append([[point[0] for point in _loop(bound[0], detail)] for bound in bounds])
    return Body.of_faces(faces)


def _loop(loop: Entity, detail: Detail) -> list[Entity]:
    if loop.is_a("IfcPolyLoop"):
        return list(loop[0])
    if not loop.is_a("IfcEdgeLoop"):
        raise NeedsTessellation
    points = []
    for oriented in loop.EdgeList:
        edge = oriented.EdgeElement
        if detail != "corners" and not _is_straight(edge.EdgeGeometry):
            raise NeedsTessellation
        points.append((edge.EdgeStart if oriented.Orientation else edge.EdgeEnd).VertexGeometry)
    return points


def _is_straight(curve: Entity) -> bool:
    curve = curve.BasisCurve if curve.is_a("IfcTrimmedCurve") else curve
    return bool(curve.is_a("IfcLine") or (curve.is_a("IfcPolyline") and len(curve.Points) == 2))


def _extrusion(solid: Entity) -> Body:
    base = [np.column_stack([each, np.zeros(len(each))]) for each in _profile(solid.SweptArea)]
    sweep = _unit(np.array(solid.ExtrudedDirection[0])) * solid.Depth
    ends = Body.of_faces([[*base], [each + sweep for each in base]])
    # Its sides show from above if anything that places it tips it over.
    a, b = base[0], np.concatenate([base[0][1:], base[0][:1]])
    corners = np.hstack([a, b, b + sweep, a + sweep]).reshape(-1, 3)
    sides = Body(corners, np.full(len(a), 4), np.full(len(a), True))
    return Body.joined([ends, sides]).moved(axes(solid.Position))


def _profile(profile: Entity) -> list[np.ndarray]:
    match profile.is_a():
        case "IfcRectangleProfileDef":
            box = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2 * (profile.XDim, profile.YDim)
            frame = axes(profile.Position)
            return [box @ frame[:2, :2].T + frame[:2, 3]]
        case "IfcArbitraryClosedProfileDef":
            return [ring(profile.OuterCurve)]
        case "IfcArbitraryProfileDefWithVoids":
            return [ring(curve) for curve in (profile.OuterCurve, *profile.InnerCurves)]
    raise NeedsTessellation
