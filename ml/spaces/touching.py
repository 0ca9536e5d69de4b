"""Which rooms touch, side by side or one above the other, and what lies between them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import shapely

from ml.spaces.plans import Prisms, Sides, facing, near_pairs

# In metres, and just off the round sizes that buildings have: at a tie, rounding would decide.
THICKEST_WALL = 0.606
THINNEST_WALL = 0.037
DEEPEST_OVERLAP = 0.103  # of rooms that are side by side
SHORTEST_CONTACT = 0.203
LOWEST_CONTACT = 0.503
NARROWEST_PASSAGE = 0.547
HIGHEST_STEP = 0.603
WAIST = 0.803  # a wall at this height above the floor bars the way
THICKEST_FLOOR = 2.203  # with the void over a suspended ceiling
SMALLEST_OVERLAP = 0.5  # m²


@dataclass
class Graph:
    """Rooms and elements are positions in their arrays. Several prisms may make one room."""

    room_of: np.ndarray  # each prism
    edges: set[tuple[int, int, str, bool]] = field(default_factory=set)  # a, b, kind, accessible
    # (room, kind, element, a serial number if the element is unknown): is external, m²
    contacts: dict[tuple[int, str, int, int], tuple[bool, float]] = field(default_factory=dict)

    def join(self, a: int, b: int, kind: str, accessible: bool) -> None:
        a, b = sorted(self.room_of[[a, b]].tolist())
        if a != b:
            self.edges.add((a, b, kind, bool(accessible)))

    def touch(self, prism: int, kind: str, element: int, is_external: bool, size: float) -> None:
        """An element of -1 is unknown."""
        key = int(self.room_of[prism]), kind, int(element), len(self.contacts) * (element < 0)
        was_external, earlier = self.contacts.get(key, (True, 0.0))
        self.contacts[key] = bool(was_external and is_external), float(earlier + size)


def add_sides(graph: Graph, rooms: Prisms, walls: Prisms, wall_kinds: list[str]) -> None:
    """Walls, curtain walls and open boundaries."""
    sides = Sides(rooms)
    # Rooms may be drawn to the middle of their walls, so a wall's face can lie inside them.
    walls_at = facing(sides, Sides(walls), -THICKEST_WALL / 2, THICKEST_WALL / 2)
    rooms_at = facing(sides, sides, -DEEPEST_OVERLAP, THICKEST_WALL)
    walled = {room for room, found in zip(sides.owner, walls_at, strict=True) if found}
    between: dict[tuple[int, int, str], float] = defaultdict(float)  # m
    lined: dict[tuple[int, int], np.ndarray] = defaultdict(lambda: np.zeros(3))  # m, m faced, m²
    for side, room in enumerate(sides.owner.tolist()):
        others = [each for each in rooms_at[side] if each[0] != room and each[4] > LOWEST_CONTACT]
        own_walls = [each for each in walls_at[side] if each[4] > LOWEST_CONTACT]
        for other, start, end, gap, _ in others:
            waist = max(rooms.bottom[room], rooms.bottom[int(other)]) + WAIST
            barring = [
                each
                for each in own_walls
                if each[3] < gap + 0.02
                and walls.bottom[int(each[0])] < waist < walls.top[int(each[0])]
            ]
            for kind in {wall_kinds[int(each[0])] for each in barring}:
                of_kind = (each for each in barring if wall_kinds[int(each[0])] == kind)
                between[room, int(other), kind] += _covered(start, end, of_kind)
            free = end - start - _covered(start, end, barring)
            # Where the walls are not modelled, only the gap tells of them.
            is_open = gap < THINNEST_WALL or (room in walled and free >= NARROWEST_PASSAGE)
            between[room, int(other), "virtual" if is_open else "wall"] += free
        for wall, start, end, _, height in own_walls:
            faced = _covered(start, end, rooms_at[side])
            lined[room, int(wall)] += (end - start, faced, (end - start) * height)
        length = sides.length[side]
        bare = length - _covered(0, length, [each for each in others if each[3] < THINNEST_WALL])
        if room not in walled and bare > SHORTEST_CONTACT:
            is_external = _covered(0, length, others) < length / 2
            size = bare * (rooms.top[room] - rooms.bottom[room])
            graph.touch(room, "wall", -1, is_external, size)
    for (room, wall), (length, faced, size) in lined.items():
        if length > SHORTEST_CONTACT:
            graph.touch(room, wall_kinds[wall], wall, faced < length / 2, size)
    _join_sides(graph, rooms, between)


def _join_sides(graph: Graph, rooms: Prisms, between: dict[tuple[int, int, str], float]) -> None:
    for (a, b, kind), length in between.items():
        if graph.room_of[a] == graph.room_of[b]:
            continue
        # A wall may show from one of the two rooms only.
        open_length = min(length, between.get((b, a, kind), 0))
        if kind == "virtual" and open_length > SHORTEST_CONTACT:
            is_level = abs(rooms.bottom[a] - rooms.bottom[b]) <= HIGHEST_STEP
            graph.join(a, b, kind, is_level and open_length >= NARROWEST_PASSAGE)
            height = rooms.top[[a, b]].min() - rooms.bottom[[a, b]].max()
            graph.touch(a, kind, -1, False, open_length * height)
        elif kind != "virtual" and length > SHORTEST_CONTACT:
            graph.join(a, b, kind, False)


def _covered(start: float, end: float, spans: Iterable[tuple[float, ...]]) -> float:
    """How much of start..end the spans cover together."""
    total = 0.0
    for low, high in sorted(span[1:3] for span in spans):
        if (added := min(high, end) - max(low, start)) > 0:
            total, start = total + added, high
    return total


def add_slabs(graph: Graph, rooms: Prisms) -> None:
    """Each room's floor and ceiling, and the rooms beyond them."""
    overhead = Prisms(rooms.plans, rooms.bottom + 1.5, rooms.top + THICKEST_FLOOR)
    below, above = near_pairs(overhead, Prisms(rooms.plans, rooms.bottom, rooms.bottom), 0)
    areas = shapely.area(shapely.intersection(rooms.plans[below], rooms.plans[above]))
    stacked = areas > SMALLEST_OVERLAP
    for a, b in zip(below[stacked], above[stacked], strict=True):
        graph.join(a, b, "slab", False)
    for owner in (above, below):
        shared = np.bincount(owner, areas, len(rooms))
        for room, area in enumerate(shapely.area(rooms.plans)):
            graph.touch(room, "slab", -1, shared[room] < area / 2, area)


def add_overlaps(graph: Graph, rooms: Prisms) -> None:
    """A room drawn within another, such as a kitchen in a living room, is open to it."""
    floors = Prisms(rooms.plans, rooms.bottom, rooms.bottom + HIGHEST_STEP)
    a, b = near_pairs(floors, floors, -DEEPEST_OVERLAP)
    a, b = a[a < b], b[a < b]
    shared = shapely.area(shapely.intersection(rooms.plans[a], rooms.plans[b]))
    within = shared > np.minimum(shapely.area(rooms.plans[a]), shapely.area(rooms.plans[b])) / 2
    for one, other in zip(a[within], b[within], strict=True):
        graph.join(one, other, "virtual", True)
