"""Volume, areas, roof shape and heights of LoD2 models, sound or broken."""

import numpy as np

from ml.geometry.faces import Faces, least, read_faces, sums, total
from ml.geometry.model_roofs import ridge_minus_eave, roof_levels, shape_codes
from ml.geometry.roof_shapes import shape_names
from ml.geometry.surfaces import classify, is_open_to_the_sky
from ml.geometry.voxels import overlap_volume, voxel_volume

LARGEST_LEAK = 0.002  # of the volume: what corners rounded to millimetres leave
GROUND_SPAN = 2.5  # m: a ground face higher above the lowest is a tower's, on its podium
HEIGHT_COLUMNS = ("height_min", "height_p50", "height_p70", "height_max")


def measure_solids(wkb: np.ndarray, surfaces: np.ndarray) -> dict[str, np.ndarray]:
    """A row a building, NaN or None where unknown.

    Each `wkb` is a MultiPolygon Z of a building's faces, and each of `surfaces` has a letter a
    face: R for roof, W for wall, G for ground, ? to have it classified, or any other for none.
    """
    faces = read_faces(wkb, surfaces)
    uncovered = is_open_to_the_sky(faces)
    signed = _signed_volumes(faces, uncovered)
    faces = faces._replace(kind=classify(faces, uncovered, np.sign(signed)))
    ground = _ground_levels(faces)

    volume = np.where(signed != 0, np.abs(signed), np.nan)
    for building in np.flatnonzero((signed == 0) & ~np.isnan(ground)):
        volume[building] = voxel_volume(faces, int(building))
    for building in np.flatnonzero(_may_overlap(faces, signed)):
        twice = overlap_volume(faces, int(building))
        volume[building] -= twice * (twice > LARGEST_LEAK * volume[building])

    def area(kind: str) -> np.ndarray:
        areas = total(faces, faces.area * (faces.kind == kind))
        return np.where(areas > 0, areas, np.nan)

    codes = shape_codes(faces)
    heights = [(level - ground).round(3) for level in roof_levels(faces, (0.5, 0.7))]
    return {
        "volume_lod2": volume,
        "voxelised": (signed == 0) & ~np.isnan(volume),
        "roof_area_lod2": area("R"),
        "wall_area_lod2": area("W"),
        "ridge_minus_eave": ridge_minus_eave(faces, codes),
        "roof_shape": shape_names(codes),
        "ground_z": ground + faces.origin[:, 2],
    } | dict(zip(HEIGHT_COLUMNS, heights, strict=True))


def _signed_volumes(faces: Faces, uncovered: np.ndarray) -> np.ndarray:
    """By the divergence theorem: negative for a solid wound inward, and 0 for a broken one.

    Over a closed surface the normals sum to nothing, and the integral of position times normal
    is the volume times the identity. Testing that, and not that edges pair up, accepts the
    many models in which a corner of one face lies along an edge of the next.
    """
    count, owner = len(faces.origin), np.repeat(faces.building, np.diff(faces.starts))
    centre = np.repeat(faces.centre, np.diff(faces.starts), axis=0)
    tail, head = faces.edges[:, 0], faces.edges[:, 1]
    spans, middles = np.cross(tail - centre, head - centre) / 2, (tail + head + centre) / 3
    moments = np.hstack([sums(spans * middles[:, [axis]], owner, count) for axis in range(3)])
    volume = moments[:, ::4].mean(axis=1)
    uneven = np.abs(moments - volume[:, None] * np.eye(3).ravel()).max(axis=1)
    gap = np.linalg.norm(sums(spans, owner, count), axis=1)
    leak = np.maximum(uneven, gap * np.cbrt(np.abs(volume)))
    # A whole part that is inside out is closed too, but the top of it faces down.
    down = np.maximum(-np.sign(volume)[faces.building] * faces.normal[:, 2], 0)
    upturned = total(faces, faces.area * down * uncovered) * np.cbrt(np.abs(volume))
    sound = (np.maximum(leak, upturned) < LARGEST_LEAK * np.abs(volume)) & (np.abs(volume) > 1e-6)
    return np.where(sound, volume, 0.0)


def _may_overlap(faces: Faces, signed: np.ndarray) -> np.ndarray:
    """Parts that overlap have an underside each."""
    return total(faces, np.sign(signed)[faces.building] * faces.normal[:, 2] < -0.5) > 1


def _ground_levels(faces: Faces) -> np.ndarray:
    """The mean level of the ground faces or, with none, the foot of the lowest wall."""
    lowest = least(faces, faces.centre[:, 2], faces.kind == "G")[faces.building]
    area = faces.area * (faces.kind == "G") * (faces.centre[:, 2] < lowest + GROUND_SPAN)
    whole = total(faces, area)
    foot = least(faces, faces.low[:, 2], faces.kind == "W")
    return np.divide(total(faces, area * faces.centre[:, 2]), whole, out=foot, where=whole > 0)
