"""The rooms on the two sides of doors and windows, and at the ends of stairs."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import shapely

from ml.ranges import each_in
from ml.spaces.plans import Prisms, near_pairs, shared_height
from ml.spaces.touching import HIGHEST_STEP, NARROWEST_PASSAGE, THICKEST_FLOOR, Graph

PROBES = np.array([0.083, 0.253, 0.503])  # m beyond each face of an opening
HEADROOM = 1.697  # m
RAILING = 1.3  # m; a stair's body may include it
STAIR_REACH = 1.5  # m from a stair to the room that it serves


def add_holes(graph: Graph, rooms: Prisms, holes: Prisms, depths: np.ndarray, kind: str) -> None:
    """Doors, windows or empty openings, whose plans are lines along their walls."""
    ends = shapely.get_coordinates(holes.plans).reshape(-1, 2, 2)
    widths, heights = shapely.length(holes.plans), holes.top - holes.bottom
    # A band of windows may serve several rooms, so it is probed every metre.
    counts = np.clip((widths + 0.003).astype(int), 1, 100 if kind == "window" else 1)
    hole, probe = each_in(np.zeros_like(counts), counts)
    share = (probe + 0.5) / counts[hole]
    along = (ends[:, 1] - ends[:, 0])[hole]
    centres = ends[hole, 0] + along * share[:, None]
    normals = along[:, ::-1] * (1, -1) / widths[hole, None]
    is_skylight = (heights < depths) & (kind == "window")
    offsets = (depths[hole, None] / 2 + PROBES) * ~is_skylight[hole, None]
    bottom, top = (holes.bottom - is_skylight * THICKEST_FLOOR)[hole], holes.top[hole]
    front, back = (
        _first_room(rooms, centres[:, None] + normals[:, None] * side[..., None], bottom, top)
        for side in (offsets, -offsets)
    )
    back[(front == back) & (kind == "window")] = -1  # it is in the roof
    sizes = widths * np.where(is_skylight, depths, heights) / counts
    probes: Counter[tuple[int, int]] = Counter()
    inner = set()
    for each, a, b in zip(hole.tolist(), front.tolist(), back.tolist(), strict=True):
        probes.update((room, each) for room in {a, b} - {-1})
        if min(a, b) >= 0:
            inner |= {(a, each), (b, each)}
            is_low = holes.bottom[each] - rooms.bottom[[a, b]].max() <= HIGHEST_STEP
            is_way = is_low and heights[each] >= HEADROOM and widths[each] >= NARROWEST_PASSAGE
            if kind != "virtual" or is_way:
                graph.join(a, b, kind, kind != "window")
    for (room, each), count in probes.items():
        graph.touch(room, kind, each, (room, each) not in inner, count * sizes[each])


def _first_room(rooms: Prisms, rays: np.ndarray, bottom: np.ndarray, top: np.ndarray) -> np.ndarray:
    """The room that each ray of points meets first, or -1."""
    steps = rays.shape[1]
    points = Prisms(shapely.points(rays.reshape(-1, 2)), bottom.repeat(steps), top.repeat(steps))
    point, room = near_pairs(points, rooms, 0)
    height = shared_height(points, point, rooms, room)
    hit = shapely.intersects(rooms.plans[room], points.plans[point]) & (height > 0.1)
    point, room, height = point[hit], room[hit], height[hit]
    # Of rooms that overlap, the one that holds most of its height, then the smallest.
    order = np.lexsort((shapely.area(rooms.plans[room]), -height.round(1), point))
    ray, first = np.unique(point[order] // steps, return_index=True)
    found = np.full(len(rays), -1)
    found[ray] = room[order][first]
    return found


def passable(openings: Prisms, fillings: tuple[Prisms, ...]) -> np.ndarray:
    """Which openings are empty and high enough: tools leave some fillings unlinked."""
    middle = (openings.bottom + openings.top) / 2
    centres = Prisms(shapely.centroid(openings.plans), middle, middle)
    is_passable = openings.top - openings.bottom >= HEADROOM
    for each in fillings:
        i, j = near_pairs(centres, each, 0.3)
        is_passable[i[shapely.dwithin(centres.plans[i], each.plans[j], 0.3)]] = False
    return np.flatnonzero(is_passable)


def add_stairs(
    graph: Graph, rooms: Prisms, stairs: Prisms, feet: np.ndarray, heads: np.ndarray
) -> None:
    """A stair joins the nearest room of each floor that it starts at, passes or ends at."""
    reached = Prisms(stairs.plans, stairs.bottom - HIGHEST_STEP, stairs.top + HIGHEST_STEP)
    floors = Prisms(rooms.plans, rooms.bottom, rooms.bottom)
    nearby = defaultdict(list)
    for stair, room in zip(*near_pairs(reached, floors, STAIR_REACH), strict=True):
        nearby[stair].append(room)
    for stair, found in nearby.items():
        near = np.array(sorted(found, key=lambda room: rooms.bottom[room]))
        apart = min(RAILING, (stairs.top[stair] - stairs.bottom[stair]) / 2)
        served = []
        for level in np.split(near, np.flatnonzero(np.diff(rooms.bottom[near]) > apart) + 1):
            floor = rooms.bottom[level[0]]
            if floor < stairs.bottom[stair] + apart:
                end = feet[stair]
            else:
                end = heads[stair] if floor > stairs.top[stair] - RAILING else stairs.plans[stair]
            distances = shapely.distance(rooms.plans[level], end)
            if distances.min() <= STAIR_REACH:
                served.append(level[distances.argmin()])
        for a, b in pairwise(served):
            graph.join(a, b, "stair", True)
        for room in served:
            graph.touch(room, "stair", stair, len(served) < 2, stairs.plans[stair].area)
