"""Rooms, their storeys and their clusters, as the dashboard draws them."""

from dataclasses import dataclass

import pandas as pd
import shapely

from citytwin.browse.state import reading
from citytwin.queries import as_frame
from citytwin.twin import Twin
from warehouse.room_names import plain_name
from warehouse.schema import existing_tables
from warehouse.sql import literal

NO_STOREY, UNNAMED, OTHER_NAMES = "No storey", "Unnamed", "Other names"
CURVE_ROOMS = 40
MOST_NAMES = 20  # a cluster
MOST_FLAGS = 1_000
BUILT = {  # a step may have been skipped, and rooms can be drawn before any has run
    "space_clusters": ["cluster_id", "is_exemplar"],
    "space_functions": ["function"],
    "space_suggestions": ["suggested_function"],
}
TITLE = f"""coalesce(
    nullif(concat_ws(' ', if(contains(long_name, name), NULL, name), long_name), ''), '{UNNAMED}'
)"""
STOREY = f"coalesce(storey, '{NO_STOREY}')"


@dataclass(frozen=True)
class Model:
    rooms: pd.DataFrame  # by space_id, from the lowest storey up. `centre` lies inside the room
    walks: pd.DataFrame  # space_a, space_b: one can walk between them
    flags: pd.DataFrame  # the worst first
    flag_count: int


@dataclass(frozen=True)
class Clusters:
    profiles: pd.DataFrame
    curves: pd.DataFrame  # mean similarity to the exemplar of the `nearest` so many rooms
    make_up: pd.DataFrame  # rooms by cluster and name, without its numbering


def models(twin: Twin) -> list[str]:
    """The one with most rooms first."""
    with reading(twin) as con:
        found = con.sql("SELECT model FROM spaces GROUP BY model ORDER BY count(*) DESC, model")
        return [name for (name,) in found.fetchall()]


def read_model(twin: Twin, model: str) -> Model:
    own = f"(FROM spaces WHERE model = {literal(model)}) AS own"
    with reading(twin) as con:
        tables = existing_tables(con)

        def built(table: str, columns: list[str], key: str = "space_id") -> pd.DataFrame:
            if table not in tables:
                return pd.DataFrame(columns=[key, *columns])
            return con.sql(f"""
                SELECT {key}, {", ".join(columns)} FROM {table}
                WHERE {key} IN (SELECT space_id FROM {own})
            """).df()

        rooms = as_frame(
            con.sql(f"""
                SELECT space_id, {TITLE} AS title, coalesce(long_name, name, '') AS label,
                    {STOREY} AS storey, area, footprint
                FROM {own} ORDER BY median(elevation) OVER (PARTITION BY storey), storey, space_id
            """)
        ).set_index("space_id")
        for table, columns in BUILT.items():
            rooms = rooms.join(built(table, columns).set_index("space_id"))
        edges = built("space_edges", ["space_b", "accessible"], key="space_a")
        flags = built("space_flags", ["kind", "score", "reason"])
    rooms["centre"] = shapely.point_on_surface(rooms["footprint"].to_numpy())
    rooms["is_flagged"] = rooms.index.isin(flags["space_id"])
    walks = edges.loc[edges["accessible"].eq(True), ["space_a", "space_b"]].drop_duplicates()
    worst = flags.sort_values(["score", "space_id"], ascending=[False, True])[:MOST_FLAGS]
    return Model(rooms, walks, worst.join(rooms[["title", "storey"]], on="space_id"), len(flags))


def cluster_title(rooms: pd.DataFrame, cluster_id: float) -> str:
    """With the function of its rooms, if most of them have one and the same."""
    functions = rooms.loc[rooms["cluster_id"] == cluster_id, "function"]
    counts = functions.value_counts()
    most = counts.index[counts > len(functions) / 2]
    return f"Cluster {cluster_id:.0f}" + "".join(f": mostly {name}" for name in most)


def access_lines(model: Model, storey: str) -> list[shapely.LineString]:
    """From room to room, by way of the middle of where they face each other."""
    rooms = model.rooms[(model.rooms["storey"] == storey) & model.rooms["centre"].notna()]
    walks = model.walks[model.walks.isin(set(rooms.index)).all(axis=1)]
    a, b = (rooms.loc[walks[side]] for side in ("space_a", "space_b"))
    lines = []
    for one, other in zip(a.itertuples(), b.itertuples(), strict=True):
        reach = one.footprint.distance(other.footprint) + 0.1
        facing = one.footprint.buffer(reach).intersection(other.footprint.buffer(reach))
        lines.append(shapely.LineString([one.centre, facing.point_on_surface(), other.centre]))
    return lines


def read_clusters(twin: Twin) -> Clusters:
    with reading(twin) as con:
        profiles = con.sql(f"""
            SELECT cluster_id, size, {TITLE} AS exemplar, model, {STOREY} AS storey,
                median_area, description, main_function, main_function_share
            FROM space_cluster_profiles LEFT JOIN spaces ON space_id = exemplar_id
            ORDER BY cluster_id
        """).df()
        curves = con.sql(f"""
            SELECT cluster_id, row_number() OVER closest AS nearest,
                avg(similarity) OVER closest AS similarity
            FROM space_clusters WHERE NOT is_exemplar
            WINDOW closest AS (PARTITION BY cluster_id ORDER BY similarity DESC, space_id)
            QUALIFY nearest <= {CURVE_ROOMS} ORDER BY ALL
        """).df()
        make_up = con.sql(f"""
            WITH given AS (
                SELECT cluster_id, unnest(names, recursive := true) FROM space_cluster_profiles
            ),
            named AS (  -- Office 1.01 and Office 1.02 are one name
                SELECT cluster_id, {plain_name("name")} AS plain, sum(rooms) AS alike,
                    row_number() OVER (PARTITION BY cluster_id ORDER BY alike DESC, plain) AS rank
                FROM given GROUP BY 1, 2
            )
            SELECT cluster_id, least(rank, {MOST_NAMES + 1}) AS place,
                if(rank > {MOST_NAMES}, '{OTHER_NAMES}', coalesce(plain, '{UNNAMED}')) AS name,
                sum(alike)::INTEGER AS rooms
            FROM named GROUP BY 1, 2, 3 ORDER BY ALL
        """).df()
    return Clusters(profiles, curves, make_up)
