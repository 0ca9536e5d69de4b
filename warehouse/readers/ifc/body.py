"""A body as flat faces, and its plan."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import ArrayLike

GRID = 1e-4  # m; closes the cracks between faces
Face = list[ArrayLike]  # the outer ring, then the holes


@dataclass(frozen=True)
class Body:
    corners: np.ndarray  # x, y, z, ring after ring
    sizes: np.ndarray  # the corners of each ring
    is_outer: np.ndarray  # each ring; the others are holes in the outer ring before them

    @staticmethod
    def of_faces(faces: list[Face]) -> "Body":
        rings = [np.asarray(ring, float) for face in faces for ring in face]
        is_outer = [not position for face in faces for position in range(len(face))]
        return Body(np.concatenate(rings), np.array(list(map(len, rings))), np.array(is_outer))

    @staticmethod
    def of_triangles(corners: ArrayLike, triangles: ArrayLike) -> "Body":
        ordered = np.reshape(corners, (-1, 3))[np.ravel(triangles)]
        return Body(ordered, np.full(len(ordered) // 3, 3), np.full(len(ordered) // 3, True))

    @staticmethod
    def joined(parts: list["Body"]) -> "Body":
        columns = zip(*((part.corners, part.sizes, part.is_outer) for part in parts), strict=True)
        return Body(*map(np.concatenate, columns))

    def moved(self, matrix: np.ndarray) -> "Body":
        return replace(self, corners=self.corners @ matrix[:3, :3].T + matrix[:3, 3])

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
        return union_of(self._flat_faces[0])

    def level_faces(self) -> dict[float, list[shapely.Geometry]]:
        """Its floors and ceilings, by height."""
        levels: dict[float, list[shapely.Geometry]] = {}
        for face, low, high in zip(*self._flat_faces, strict=True):
            if high - low < 10 * GRID:
                levels.setdefault(round(float(low), 2), []).append(face)
        return levels

    @cached_property
    def _flat_faces(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The faces that show from above, with their lowest and highest points."""
        starts = np.cumsum(self.sizes) - self.sizes
        ring = np.repeat(np.arange(len(starts)), self.sizes)
        face = np.cumsum(self.is_outer) - 1
        # Measured from its ring's first corner, so that the area is exact far from the origin.
        x, y = (self.corners[:, :2] - self.corners[starts[ring], :2]).T
        areas = np.bincount(ring[1:], x[:-1] * y[1:] - y[:-1] * x[1:], len(starts)) / 2
        shows = np.abs(areas) > 1e-6
        shows &= shows[self.is_outer][face]
        if not shows.any():
            return np.empty(0, object), np.empty(0), np.empty(0)
        kept = shows[ring]
        rings = shapely.linearrings(
            self.corners[kept, :2], indices=np.cumsum(shows)[ring[kept]] - 1
        )
        outer = shows & self.is_outer
        return (
            shapely.polygons(rings, indices=np.cumsum(outer)[shows] - 1),
            np.minimum.reduceat(self.corners[:, 2], starts)[outer],
            np.maximum.reduceat(self.corners[:, 2], starts)[outer],
        )


def union_of(faces: ArrayLike) -> shapely.Geometry | None:
    valid = shapely.make_valid(faces, method="structure")
    plan = shapely.simplify(shapely.union_all(valid, grid_size=GRID), 10 * GRID)
    parts = [part for part in shapely.get_parts(plan) if part.area > 1e-4]
    return shapely.set_precision(shapely.union_all(parts), 0) if parts else None
