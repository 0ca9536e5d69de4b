"""Merge the sources' rows into `buildings` and `census`, and list those that match nothing."""

from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.loading.options import Source
from warehouse.messages import counted
from warehouse.schema import replace_table
from warehouse.sql import scalar, sql_file

SAME_BUILDING_WITHIN = 50  # m
UNMATCHED = {  # kind: what a row is called, and what it has to match in which table
    "records": ("register row", "building", "buildings"),
    "units": ("unit", "building", "buildings"),
    "census": ("census row", "neighbourhood", "census"),
}


def merge_sources(con: DuckDBPyConnection) -> list[str]:
    """Returns what there is to say about rows that match nothing."""
    for table in ("buildings", "census"):
        replace_table(con, table, sql_file(__package__, table))
    for statements in ("without_units", "unmatched"):
        con.execute(sql_file(__package__, statements))
    notes = []
    for kind, count, example in con.execute("""
        SELECT kind, count(*), min(id) FROM rejects JOIN sources USING (source_id)
        WHERE cause = 'unmatched' GROUP BY kind ORDER BY kind
    """).fetchall():
        noun, thing, table = UNMATCHED[kind]
        known = scalar(con, f"FROM {table} LIMIT 1")
        advice = f"the polygons have ids such as {known}" if known else "no polygons are loaded yet"
        notes.append(
            f"No {thing} matches {counted(count, noun)}, such as {example}: {advice}. "
            "They are listed in rejects until one does."
        )
    return notes


def check_shared_ids(con: DuckDBPyConnection, source: Source) -> None:
    """Two districts that both number their buildings from 1 must not be merged by id."""
    shared, apart, other = con.execute(
        f"""
        SELECT count(*), count(*) FILTER (apart), min(path) FILTER (apart)
        FROM (
            SELECT path, ST_Distance_GEOS(new.geom, old.geom) > {SAME_BUILDING_WITHIN} AS apart
            FROM building_rows AS new
            JOIN building_rows AS old USING (id_key)
            JOIN sources ON sources.source_id = old.source_id AND kind = 'buildings'
            WHERE new.source_id = $1 AND old.source_id < $1
        )
        """,
        [source.source_id],
    ).fetchall()[0]
    if 2 * apart > shared:
        raise CitytwinError(
            f"{source.path} shares {counted(apart, 'id')} with {other}, for buildings in other "
            "places. Name a column that is unique across files with --map id=COLUMN, name "
            "buildings for their place with --map id=, or supersede that file with --replace."
        )
    if apart:
        source.notes.append(
            f"It moves {counted(apart, 'building')} of {other} by over {SAME_BUILDING_WITHIN} m."
        )
