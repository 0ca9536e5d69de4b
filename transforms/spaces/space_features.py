"""Describe every room: its own measures, what its neighbours pass to it, and space syntax."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from ml.spaces.syntax import syntax_measures
from transforms.step import Build
from transforms.tasks import run_tasks
from warehouse.schema import replace_table
from warehouse.sql import lent, sql_file, temporary_tables

KINDS = ("wall", "door", "window", "curtain_wall", "slab", "virtual", "stair")
REACHES = ("adjacent", "access1", "access2", "access3", "access")
MOMENTS = [f"{measure}_m{order}" for measure in ("area", "perimeter") for order in range(1, 7)]


def run(build: Build) -> None:
    con = build.con
    with temporary_tables(con, __package__, "room_measures", "propagation"):
        syntax = pa.concat_tables(run_tasks(build, measure_model, _models(build)))
        with lent(con, "room_syntax", syntax):
            replace_table(con, "space_features", _side_by_side())


def measure_model(
    ids: list[str], pairs: list[list[int]], entrances: list[bool], stairs: list[bool], seed: int
) -> pa.Table:
    """A pure task."""
    measures = syntax_measures(np.array(pairs), np.array(entrances), np.array(stairs), seed)
    columns = {name: pa.array(each.round(8), from_pandas=True) for name, each in measures.items()}
    return pa.table({"space_id": ids} | columns)


def _models(build: Build) -> Iterator[tuple[object, ...]]:
    models = build.con.execute(sql_file(__package__, "access_graphs")).fetchall()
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
