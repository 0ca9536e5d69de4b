"""Walls, what passes through them, and stairs."""

from collections.abc import Iterator

import numpy as np
import shapely

from warehouse.readers.ifc.bodies import Bodies
from warehouse.readers.ifc.body import Body
from warehouse.readers.ifc.file import Entity, optional
from warehouse.readers.ifc.rooms import Row, on_storey, storey_of
from warehouse.readers.ifc.solids import Detail

STEP = 0.25  # m; the first and the last tread lie within this of a stair's ends


def read_walls(model: Entity, bodies: Bodies) -> Iterator[Row]:
    for kind, name in (("wall", "IfcWall"), ("curtain_wall", "IfcCurtainWall")):
        for wall in model.by_type(name):
            row = _identity(wall) | {"kind": kind}
            if body := bodies.of(wall, "uncut"):
                row |= _extent(body) | {"footprint": body.plan}
            elif parts := _parts(wall, bodies, ("IfcPlate", "IfcBuildingElementPart")):
                # Buffering joins the panes across their mullions.
                panes = shapely.buffer([part.hull for part in parts], 0.06, join_style="mitre")
                plan = shapely.simplify(shapely.union_all(panes), 0.01)
                row |= _extent(Body.joined(parts)) | {"footprint": plan}
            yield row


def read_fillings(model: Entity, name: str, bodies: Bodies, walls: Row) -> Iterator[Row]:
    """Doors or windows. The opening is a plain box, and quicker to read than what fills it."""
    detail: Detail = "corners" if name == "IfcDoor" else "exact"  # its curves are its handles
    for element in model.by_type(name):
        opening: Entity = next((link.RelatingOpeningElement for link in element.FillsVoids), None)
        host = _host(opening, walls)
        # A roof's opening is a tall shaft, and a shared one says nothing of each filling.
        fits = opening and host and len(opening.HasFillings) == 1
        shapes = (opening, element) if fits else (element, opening)
        body = next((body for each in shapes if each and (body := bodies.of(each, detail))), None)
        width = element.OverallWidth and element.OverallWidth * bodies.metres
        yield _identity(element) | (_hole(body, host, width) if body else {})


def read_openings(model: Entity, bodies: Bodies, walls: Row) -> Iterator[Row]:
    """Holes through walls that nothing fills. A niche is none."""
    for opening in model.by_type("IfcOpeningElement"):
        host = _host(opening, walls)
        is_niche = "RECESS" in f"{optional(opening, 'PredefinedType')}{opening.ObjectType}".upper()
        if host and not opening.HasFillings and not is_niche and (body := bodies.of(opening)):
            yield _identity(opening) | _hole(body, host, None)


def read_stairs(model: Entity, bodies: Bodies) -> Iterator[Row]:
    """Stairs and ramps, without their railings, and flights that belong to neither."""
    flights = (*model.by_type("IfcStairFlight"), *model.by_type("IfcRampFlight"))
    loose = [flight for flight in flights if not flight.Decomposes]
    for stair in (*model.by_type("IfcStair"), *model.by_type("IfcRamp"), *loose):
        row = _identity(stair)
        parts = _parts(stair, bodies, ("IfcStairFlight", "IfcRampFlight", "IfcSlab"))
        if body := (Body.joined(parts) if parts else bodies.of(stair)):
            plan, heights = body.corners[:, :2], body.corners[:, 2]
            row |= _extent(body) | {
                "footprint": body.hull,
                "foot": shapely.multipoints(
                    plan[heights < body.bottom + STEP]
                ).convex_hull.centroid,
                "head": shapely.multipoints(plan[heights > body.top - STEP]).convex_hull.centroid,
            }
        yield row


def _identity(element: Entity) -> Row:
    return {"global_id": element.GlobalId, "name": element.Name} | on_storey(storey_of(element))


def _extent(body: Body) -> Row:
    return {"elevation": body.bottom, "height": body.top - body.bottom}


def _parts(whole: Entity, bodies: Bodies, classes: tuple[str, ...]) -> list[Body]:
    parts = (part for link in whole.IsDecomposedBy for part in link.RelatedObjects)
    return [body for part in parts if any(map(part.is_a, classes)) and (body := bodies.of(part))]


def _host(opening: Entity, walls: Row) -> shapely.Geometry | None:
    links = opening.VoidsElements if opening else ()
    host = links[0].RelatingBuildingElement if links else None
    return walls.get(host.GlobalId) if host else None


def _hole(body: Body, wall: shapely.Geometry | None, width: float | None) -> Row:
    """Its line along the wall, and its depth across it."""
    # Tools draw openings far deeper than their walls.
    within = shapely.intersection(body.hull, wall) if wall else body.hull
    # GEOS loses the rectangle's precision at map coordinates, so it is found near the origin.
    origin = body.corners[0, :2]
    near = shapely.transform(within if within.area > 1e-3 else body.hull, lambda xy: xy - origin)
    box = shapely.oriented_envelope(near)
    if not box.area:
        box = shapely.oriented_envelope(box.buffer(0.005, cap_style="square"))
    corners = shapely.get_coordinates(box)[:4]
    along, across = sorted(
        np.diff(corners[:3], axis=0),
        key=lambda side: abs(np.hypot(*side) - width) if width else -np.hypot(*side),
    )
    centre = corners.mean(axis=0) + origin
    return _extent(body) | {
        "axis": shapely.linestrings([centre - along / 2, centre + along / 2]),
        "width": float(np.hypot(*along)),
        "depth": float(np.hypot(*across)),
    }
