"""Find how rooms touch, a model at a time."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import shapely

from ml.spaces.passages import add_holes, add_stairs, passable
from ml.spaces.plans import Prisms
from ml.spaces.touching import Graph, add_overlaps, add_sides, add_slabs
from transforms.arrays import as_columns
from transforms.step import Build
from transforms.tasks import run_tasks
from warehouse.inserts import insert
from warehouse.schema import append, create_table
from warehouse.sql import sql_file

USUAL_HEIGHT = 2.5  # m, for a room that is drawn flat
ROOM_PRISMS = """(
    FROM spaces ANTI JOIN space_parts USING (space_id)
    UNION ALL BY NAME
    FROM space_parts JOIN (SELECT space_id, global_id FROM spaces) USING (space_id)
)"""
HOLE = "ST_AsWKB(axis) AS plan, depth"
INPUTS = {
    "spaces": "ST_AsWKB(footprint) AS plan, space_id",
    "walls": "ST_AsWKB(footprint) AS plan, kind",
    "doors": HOLE,
    "windows": HOLE,
    "wall_openings": HOLE,
    "stairs": "ST_AsWKB(footprint) AS plan, ST_AsWKB(foot) AS foot, ST_AsWKB(head) AS head",
}
Columns = dict[str, np.ndarray]


def run(build: Build) -> None:
    results = list(run_tasks(build, model_graph, _models(build)))
    for position, table in enumerate(("space_edges", "space_contacts")):
        create_table(build.con, table)
        if found := [result[position] for result in results if len(result[position])]:
            append(build.con, table, pa.concat_tables(found, promote_options="default"))
    insert(build.con, sql_file(__package__, "stated_boundaries"))


def model_graph(tables: dict[str, Columns]) -> tuple[pa.Table, pa.Table]:
    """A pure task: the edges and the contacts of one model, from its geometry."""
    rooms, walls, doors, windows, openings, stairs = (_prisms(tables[name]) for name in INPUTS)
    ids, room_of = np.unique(tables["spaces"]["space_id"], return_inverse=True)
    graph = Graph(room_of)
    add_sides(graph, rooms, walls, tables["walls"]["kind"].tolist())
    add_slabs(graph, rooms)
    add_overlaps(graph, rooms)
    add_holes(graph, rooms, doors, tables["doors"]["depth"], "door")
    add_holes(graph, rooms, windows, tables["windows"]["depth"], "window")
    glazing = walls.take(tables["walls"]["kind"] == "curtain_wall")
    empty = passable(openings, (doors, windows, glazing))
    add_holes(
        graph, rooms, openings.take(empty), tables["wall_openings"]["depth"][empty], "virtual"
    )
    add_stairs(
        graph, rooms, stairs, *(shapely.from_wkb(tables["stairs"][n]) for n in ("foot", "head"))
    )

    elements = {
        kind: tables[f"{kind}s"]["global_id"] for kind in ("wall", "door", "window", "stair")
    }
    elements["curtain_wall"] = elements["wall"]
    elements["virtual"] = tables["wall_openings"]["global_id"][empty]
    edges = [
        {"space_a": ids[a], "space_b": ids[b], "kind": kind, "accessible": accessible}
        for a, b, kind, accessible in sorted(graph.edges)
        if accessible or (a, b, kind, True) not in graph.edges
    ]
    contacts = [
        {
            "space_id": ids[room],
            "kind": kind,
            "element_id": elements[kind][element] if element >= 0 else None,
            "is_external": is_external,
            "size": size,
        }
        for (room, kind, element, _), (is_external, size) in graph.contacts.items()
    ]
    return pa.Table.from_pylist(edges), pa.Table.from_pylist(contacts)


def _prisms(columns: Columns) -> Prisms:
    bottom = columns["elevation"]
    return Prisms(shapely.from_wkb(columns["plan"]), bottom, bottom + columns["height"])


def _models(build: Build) -> Iterator[tuple[object, ...]]:
    tables = {
        name: build.con.sql(f"""
            SELECT source_id, global_id, elevation, {rest},
                coalesce(height, {USUAL_HEIGHT}) AS height
            FROM {ROOM_PRISMS if name == "spaces" else name}
            WHERE plan IS NOT NULL ORDER BY source_id, global_id, elevation, plan
        """).to_arrow_table()
        for name, rest in INPUTS.items()
    }
    sources = {name: table["source_id"].to_numpy() for name, table in tables.items()}
    models = np.unique(sources["spaces"])
    for done, model in enumerate(models):
        build.progress("Finding how rooms touch", done / len(models))
        own = {}
        for name, table in tables.items():
            rows = table[slice(*np.searchsorted(sources[name], (model, model + 1)))]
            own[name] = as_columns(rows)
        yield (own,)
