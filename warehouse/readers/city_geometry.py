"""The footprint and the block heights of a building made of faces."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np
import shapely
from pyproj import CRS, Transformer

from warehouse.readers.city_model import Building, Faces, Values

HEIGHTS = ("height", "height_min", "height_p50", "height_max")


def is_north_first(crs: CRS | None, point: np.ndarray, usual: bool) -> bool:
    """Writers often ignore a system's axis order, so see which order lies in its territory."""
    if crs is None or not crs.axis_info or crs.axis_info[0].direction != "north":
        return False
    flat = crs.sub_crs_list[0] if crs.is_compound else crs
    if not (area := flat.area_of_use):
        return usual
    to_degrees = Transformer.from_crs(flat, flat.geodetic_crs, always_xy=True)
    x, y = to_degrees.transform(point.copy(), point[::-1].copy())
    fits = (area.west - 1 < x) & (x < area.east + 1) & (area.south - 1 < y) & (y < area.north + 1)
    return usual if fits[0] == fits[1] else bool(fits[1])


def as_polygons(all_faces: list[Faces], swap: bool) -> Iterator[np.ndarray]:
    """An array of polygons for each entry, all made in one call."""
    xyz = np.concatenate([faces.xyz for faces in all_faces])
    sizes = np.fromiter(chain.from_iterable(faces.ring_sizes for faces in all_faces), int)
    counts = np.fromiter(chain.from_iterable(faces.ring_counts for faces in all_faces), int)
    xyz = xyz[:, [1, 0, 2]] if swap else xyz
    rings = shapely.linearrings(xyz, indices=np.repeat(np.arange(len(sizes)), sizes))
    polygons = shapely.polygons(rings, indices=np.repeat(np.arange(len(counts)), counts))
    yield from np.split(polygons, np.cumsum([len(faces.letters) for faces in all_faces]))


def footprint(building: Building, parts: list[dict[int, np.ndarray]]) -> shapely.Geometry | None:
    pieces = []
    for faces, part in zip(building.parts, parts, strict=True):
        if 0 in part:
            pieces.append(part[0])
        elif part and 0 not in parts[0]:
            lod = max(part)
            ground = [i for i, letter in enumerate(faces[lod].letters) if letter == "G"]
            pieces.append(part[lod][ground or _is_not_wall(part[lod])])
    flat = np.concatenate(pieces) if pieces else np.empty(0, object)
    if len(flat) < 2:
        return flat[0] if len(flat) else None
    flat = shapely.force_2d(flat)
    return shapely.union_all(shapely.make_valid(flat, method="structure", keep_collapsed=False))


def repeats_its_parts(building: Building, parts: list[dict[int, np.ndarray]]) -> bool:
    """Whether the building's own solid is just its parts again, and not a further part."""
    if len(parts) < 2 or not max(parts[0], default=0) or not any(parts[1:]):
        return False
    own, rest = (
        footprint(Building(None, parts=building.parts[some]), parts[some])
        for some in (slice(1), slice(1, None))
    )
    top, *tops = (max(f.xyz[:, 2].max() for f in part.values()) for part in building.parts if part)
    covered = own and rest and shapely.difference(own, rest).area < 0.05 * own.area
    return bool(covered and abs(top - max(tops)) < 0.5)


def measure_blocks(building: Building, parts: list[dict[int, np.ndarray]]) -> Values:
    """The ground's altitude, and the heights of LoD1 roofs, weighted by their area."""
    lows = [faces.xyz[:, 2].min() for part in building.parts for lod, faces in part.items() if lod]
    if not lows or min(lows) <= -9999:
        return {}
    roofs: dict[float, float] = defaultdict(float)
    ground = np.inf
    for faces, part in zip(building.parts, parts, strict=True):
        if 1 in part:
            z = faces[1].xyz[:, 2]
            ground = min(ground, low := z.min())
            starts = np.cumsum([0, *faces[1].ring_sizes])[np.cumsum([0, *faces[1].ring_counts])]
            levels = np.minimum.reduceat(z, starts[:-1])
            is_roof = (levels > low + 0.01) & _is_not_wall(part[1])
            for level, area in zip(levels[is_roof], shapely.area(part[1][is_roof]), strict=True):
                roofs[level] += area
    if not roofs or any(2 in part and 1 not in part for part in parts):  # left to LoD2
        return {"ground_z": float(min(lows))}
    levels = np.array(sorted(roofs))
    areas = np.cumsum([roofs[level] for level in levels])
    picked = levels[np.searchsorted(areas / areas[-1], [0.7, 0, 0.5, 1])] - ground
    return {"ground_z": float(ground), **dict(zip(HEIGHTS, picked.round(3).tolist(), strict=True))}


def _is_not_wall(polygons: np.ndarray) -> np.ndarray:
    # As a ratio, since the unit may be a degree.
    return np.asarray(shapely.area(polygons) > 1e-4 * shapely.length(polygons) ** 2)
