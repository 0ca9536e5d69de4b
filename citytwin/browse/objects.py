"""Street objects, cut down to what a screen can show, however many there are."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from duckdb import DuckDBPyConnection

from citytwin.browse.state import reading
from citytwin.queries import as_frame
from citytwin.twin import Twin
from ml.point_classes import BUILDING
from warehouse.connection import load_spatial
from warehouse.errors import CitytwinError
from warehouse.points import Box, Points, points_in
from warehouse.schema import existing_tables
from warehouse.sql import scalar

MOST_POINTS = 30_000
MOST_OUTLINES = 1_500
MOST_CLOUD_POINTS = 6_000
WIDEST_FOR_ROOFS = 210  # m
MARGIN = 3  # m
RESULTS = (  # a table, its columns for the catalogue, and which of its rows count
    ("objects", ["is_exemplar", "most_similar_id", "most_similar_rmse"], ""),
    ("object_hierarchy", ["position", "joins_at"], ""),
    # A model may have been unloaded since the build.
    ("object_matches", ["model", "rmse", "matched"], "SEMI JOIN cad_models USING (model)"),
)


@dataclass(frozen=True)
class Catalogue:
    objects: pd.DataFrame  # by object_id, with the centre x, y, and the best CAD model
    threshold: float | None  # the build's. None if the objects were not compared
    ceiling: float | None
    highest_cut: float
    has_cad: bool


@dataclass(frozen=True)
class Scan:
    points: pd.DataFrame  # object_id, x, y, and z above the object's ground
    step: int  # one point in so many is there
    buildings: pd.Series  # outlines, to find one's way by


def catalogue(twin: Twin) -> Catalogue | None:
    with reading(twin) as con:
        load_spatial(con)
        tables = existing_tables(con)
        if "object_shapes" not in tables:
            return None
        objects = con.sql("""
            SELECT object_id, ground_z, height, length, width, point_count,
                ST_X(ST_Centroid(geom)) AS x, ST_Y(ST_Centroid(geom)) AS y
            FROM object_shapes ORDER BY object_id
        """).df()
        for table, columns, which in RESULTS:
            names = ["object_id", *columns]
            if table in tables:
                more = con.sql(f"FROM {table} {which}").select(*names).df()
            else:
                more = pd.DataFrame(columns=names)
            objects = objects.merge(more.astype({"object_id": int}), how="left")
        threshold = ceiling = None
        if compared := objects["position"].notna().any():
            threshold = scalar(con, "SELECT max(threshold) FROM object_groups")
            ceiling = scalar(con, "SELECT ceiling FROM object_comparison")
    if objects.empty:
        return None
    highest = ceiling or (objects["joins_at"].fillna(0).max() if compared else 0)
    has_cad = bool(objects["model"].notna().any())
    return Catalogue(objects.set_index("object_id"), threshold, ceiling, highest, has_cad)


def groups_at(twin: Twin, threshold: float) -> pd.Series:
    """Each object's group, by object_id."""
    with reading(twin) as con:
        groups = con.sql(f"FROM object_groups_at({float(threshold)!r}::DOUBLE)").df()
    return groups.set_index("object_id")["group_id"]


def best_first(objects: pd.DataFrame) -> list[int]:
    """The ids, with a telling one in front: one that matches a CAD model, else an exemplar."""
    keys = objects[["matched", "is_exemplar"]].eq(True).fillna(False)
    keys = keys.assign(group=-objects["group_id"], points=objects["point_count"])
    first = keys.sort_values(list(keys.columns), ascending=False, kind="stable").index[0]
    return [int(first), *objects.index.drop(first).tolist()]


def box_around(objects: pd.DataFrame, object_id: int, reach: float) -> Box:
    """What lies within reach of an object, but no further out than the objects go."""
    centres = objects[["x", "y"]]
    low = np.maximum(centres.loc[object_id] - reach, centres.min() - MARGIN)
    high = np.minimum(centres.loc[object_id] + reach, centres.max() + MARGIN)
    return low["x"], low["y"], high["x"], high["y"]


def scan(twin: Twin, box: Box, most: int = MOST_POINTS) -> Scan:
    """The objects whose centre is in the box, evenly thinned."""
    area = "ST_MakeEnvelope({}, {}, {}, {})".format(*map(float, box))
    with reading(twin) as con:
        load_spatial(con)
        con.execute(f"""
            CREATE TEMP TABLE shown AS SELECT object_id, ground_z, point_count
            FROM object_shapes WHERE ST_Intersects(ST_Centroid(geom), {area})
        """)
        step = math.ceil(scalar(con, "SELECT coalesce(sum(point_count), 1) FROM shown") / most)
        points = con.sql(f"""
            SELECT object_id, x::DOUBLE AS x, y::DOUBLE AS y, z - ground_z AS z
            FROM object_points JOIN shown USING (object_id)
            WHERE hash(x, y, z) % {step} = 0
        """).df()
        near = f"SELECT geom FROM buildings WHERE ST_Intersects_Extent(geom, {area})"
        outlines = as_frame(con.sql(f"{near} LIMIT {MOST_OUTLINES + 1}"))["geom"]
        is_small = max(box[2] - box[0], box[3] - box[1]) <= WIDEST_FOR_ROOFS
        nearby = points_in(con, box) if outlines.empty and is_small else None
    if nearby:
        with suppress(CitytwinError):  # a linked scan was moved, and the objects show without it
            outlines = _roofs(nearby.read())
    return Scan(points, step, outlines if len(outlines) <= MOST_OUTLINES else outlines[:0])


def _roofs(points: Points) -> pd.Series:
    """Rough outlines of what the scan classes as buildings, for where there are no footprints."""
    on_roof = points["classification"] == BUILDING
    cells = np.unique(np.floor(points["x"][on_roof]) + 1j * np.floor(points["y"][on_roof]))
    squares = shapely.box(cells.real, cells.imag, cells.real + 1, cells.imag + 1)
    merged = shapely.coverage_union_all(squares).buffer(1, join_style="mitre")
    return pd.Series(shapely.get_parts(merged.buffer(-1.5, join_style="mitre").simplify(1)))


def over_most_similar(twin: Twin, object_id: int) -> tuple[np.ndarray, np.ndarray]:
    """Its points, and those of its most similar object as the build laid them on it."""
    with reading(twin) as con:
        other = scalar(con, f"SELECT most_similar_id FROM objects WHERE object_id = {object_id:d}")
        a, b = sorted((object_id, other))
        pair = f"SELECT transform FROM object_distances WHERE object_a = {a} AND object_b = {b}"
        b_on_a = np.vstack([np.reshape(scalar(con, pair), (3, 4)), [0, 0, 0, 1]])
        own, theirs = (_cloud(con, each) for each in (object_id, other))
    motion = b_on_a if object_id == a else np.linalg.inv(b_on_a)
    return own, theirs @ motion[:3, :3].T + motion[:3, 3]


def over_cad_model(twin: Twin, object_id: int) -> tuple[np.ndarray, np.ndarray]:
    """Its points, and points all over the surface of its posed CAD model."""
    import trimesh

    with reading(twin) as con:
        own = _cloud(con, object_id)
        match = con.sql(f"""
            SELECT vertices, faces, heading, [origin_x, origin_y, origin_z] AS origin
            FROM object_matches JOIN cad_models USING (model) WHERE object_id = {object_id:d}
        """).fetchnumpy()
    vertices, faces, heading, origin = (column[0] for column in match.values())
    mesh = trimesh.Trimesh(vertices.reshape(-1, 3), faces.reshape(-1, 3), process=False)
    surface = trimesh.sample.sample_surface(mesh, MOST_CLOUD_POINTS, seed=0)[0]
    turn = trimesh.transformations.rotation_matrix(np.radians(heading), [0, 0, 1])[:3, :3]
    return own, surface @ turn.T + origin


def _cloud(con: DuckDBPyConnection, object_id: int) -> np.ndarray:
    points = con.sql(f"""
        SELECT x::DOUBLE, y::DOUBLE, z::DOUBLE FROM object_points WHERE object_id = {object_id:d}
        ORDER BY hash(x, y, z) LIMIT {MOST_CLOUD_POINTS}
    """)
    return points.df().to_numpy()
