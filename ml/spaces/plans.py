"""Upright prisms and their sides, and which of them are near each other."""

from dataclasses import dataclass

import numpy as np
import shapely

from ml.ranges import each_in

BAND = 4.0  # m of height searched at once


@dataclass(frozen=True)
class Prisms:
    plans: np.ndarray  # shapely geometries
    bottom: np.ndarray
    top: np.ndarray

    def __len__(self) -> int:
        return len(self.plans)

    def take(self, which: np.ndarray) -> "Prisms":
        return Prisms(self.plans[which], self.bottom[which], self.top[which])


def near_pairs(a: Prisms, b: Prisms, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that overlap in height, and whose boxes lie within reach in plan."""
    if not len(a) or not len(b):
        return np.empty(0, int), np.empty(0, int)
    boxes = shapely.bounds(a.plans) + np.array([-1, -1, 1, 1]) * reach, shapely.bounds(b.plans)
    # Bands of height are laid side by side, or each room would meet all those above it.
    pitch = np.ptp(np.concatenate(boxes)[:, ::2]) + 1
    starts = np.sort(np.concatenate([a.bottom, b.bottom]))
    bands = starts[np.unique(starts // BAND, return_index=True)[1]]
    (own_a, laid_a), (own_b, laid_b) = (
        _lay_out(prisms, box, bands, pitch) for prisms, box in zip((a, b), boxes, strict=True)
    )
    i, j = shapely.STRtree(laid_b).query(laid_a)
    i, j = np.divmod(np.unique(own_a[i] * len(b) + own_b[j]), len(b))
    overlap = shared_height(a, i, b, j) >= 0
    return i[overlap], j[overlap]


def shared_height(a: Prisms, i: np.ndarray, b: Prisms, j: np.ndarray) -> np.ndarray:
    return np.asarray(np.minimum(a.top[i], b.top[j]) - np.maximum(a.bottom[i], b.bottom[j]))


def _lay_out(
    prisms: Prisms, boxes: np.ndarray, bands: np.ndarray, pitch: float
) -> tuple[np.ndarray, np.ndarray]:
    first, last = (np.searchsorted(bands, z, "right") for z in (prisms.bottom, prisms.top))
    owner, band = each_in(first, last + 1)
    return owner, shapely.box(*(boxes[owner] + np.outer(band * pitch, (1, 0, 1, 0))).T)


class Sides:
    """The straight sides of prisms, each with the inside on its left."""

    def __init__(self, prisms: Prisms) -> None:
        parts, part_owner = shapely.get_parts(
            shapely.orient_polygons(prisms.plans), return_index=True
        )
        rings, ring_part = shapely.get_rings(parts, return_index=True)
        corners, ring = shapely.get_coordinates(rings, return_index=True)
        lengths = np.hypot(*np.diff(corners, axis=0).T)
        first = np.flatnonzero((ring[:-1] == ring[1:]) & (lengths > 0.01))
        self.owner = part_owner[ring_part[ring[first]]]
        self.start, self.end, self.length = corners[first], corners[first + 1], lengths[first]
        self.along = (self.end - self.start) / self.length[:, None]
        self.outward = self.along[:, ::-1] * (1, -1)
        lines = shapely.linestrings(np.stack([self.start, self.end], axis=1))
        self.prisms = Prisms(lines, prisms.bottom[self.owner], prisms.top[self.owner])


def facing(a: Sides, b: Sides, nearest: float, furthest: float) -> list[list[tuple[float, ...]]]:
    """For each side of a, the sides of b that face it: (owner, start, end, gap, shared height).

    Start and end are measured along a's side. A negative gap lies inside a.
    """
    i, j = near_pairs(a.prisms, b.prisms, max(furthest, -nearest))
    opposed = (a.along[i] * b.along[j]).sum(axis=1) < -0.9
    i, j = i[opposed], j[opposed]
    ends = np.stack([b.end[j], b.start[j]]) - a.start[i]
    along, out = (ends * a.along[i]).sum(axis=2), (ends * a.outward[i]).sum(axis=2)
    start, end = np.clip(along, 0, a.length[i])
    gap = out[0] + (out[1] - out[0]) * ((start + end) / 2 - along[0]) / (along[1] - along[0])
    height = shared_height(a.prisms, i, b.prisms, j)
    keep = (end - start > 0.01) & (gap >= nearest) & (gap <= furthest)
    found: list[list[tuple[float, ...]]] = [[] for _ in a.owner]
    columns = (each[keep].tolist() for each in (i, b.owner[j], start, end, gap, height))
    for side, *rest in zip(*columns, strict=True):
        found[side].append(tuple(rest))
    return found
