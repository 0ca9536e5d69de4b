"""Describe every room: its own measures, what its neighbours pass to it, and space syntax."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from ml.spaces.syntax import syntax_measures
from transforms.step import Build
from transforms.tasks import run_tasks
from warehouse.schema import replace_table
from warehouse.sql import sql_file

KINDS = ("wall", "door", "window", "curtain_wall", "slab", "virtual", "stair")
REACHES = ("adjacent", "access1", "access2", "access3", "access")
MOMENTS = [f"{measure}_m{order}" for measure in ("area", "perimeter") for order in range(1, 7)]

MODELS = """
    WITH rooms AS (
        SELECT space_id, model, entrance_count > 0 AS has_entrance,
            stair_count > 0 OR space_id IN (
                SELECT unnest([space_a, space_b]) FROM space_edges WHERE kind = 'stair'
            ) AS has_stair,
            row_number() OVER (PARTITION BY model ORDER BY space_id) - 1 AS place
        FROM spaces JOIN room_measures USING (space_id)
    ), walks AS (
        SELECT a.model, list([a.place, b.place]) AS pairs
        FROM space_edges
        JOIN rooms AS a ON a.space_id = space_a
        JOIN rooms AS b ON b.space_id = space_b
        WHERE accessible
        GROUP BY a.model
    )
    SELECT list(space_id ORDER BY place), coalesce(any_value(pairs), []),
        list(has_entrance ORDER BY place), list(has_stair ORDER BY place)
    FROM rooms LEFT JOIN walks USING (model)
    GROUP BY model
"""


def run(build: Build) -> None:
    con = build.con
    for name in ("room_measures", "propagation"):
        con.execute(f"CREATE TEMP TABLE {name} AS {sql_file('transforms.spaces', name)}")
    con.register("room_syntax", pa.concat_tables(run_tasks(build, measure_model, _models(build))))
    replace_table(con, "space_features", _side_by_side())
    con.unregister("room_syntax")
    con.execute("DROP TABLE room_measures; DROP TABLE propagation")


def measure_model(
    ids: list[str], pairs: list[list[int]], entrances: list[bool], stairs: list[bool], seed: int
) -> pa.Table:
    """A pure task."""
    measures = syntax_measures(np.array(pairs), np.array(entrances), np.array(stairs), seed)
    columns = {name: pa.array(each.round(8), from_pandas=True) for name, each in measures.items()}
    return pa.table({"space_id": ids} | columns)


def _models(build: Build) -> Iterator[tuple[object, ...]]:
    models = build.con.execute(MODELS).fetchall()
    for done, model in enumerate(models):
        build.progress("Describing rooms", done / len(models))
        yield *model, build.seed


def _side_by_side() -> str:
    """One row a room, with a group of columns for each graph."""
    graphs = KINDS + REACHES
    columns = [f"coalesce(g_{graph}.count, 0) AS {graph}_count" for graph in REACHES]
    columns += [f"g_{graph}.{each} AS {graph}_{each}" for graph in graphs for each in MOMENTS]
    joins = [
        f"LEFT JOIN (FROM propagation WHERE graph = '{graph}') AS g_{graph} USING (space_id)"
        for graph in graphs
    ]
    return f"""
        SELECT room_measures.*, room_syntax.* EXCLUDE (space_id), {", ".join(columns)}
        FROM room_measures JOIN room_syntax USING (space_id) {" ".join(joins)}
    """
