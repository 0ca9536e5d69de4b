"""Merge the sources' rows into `buildings`, and account for those that fit no building."""

from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.loading.options import Source
from warehouse.messages import counted
from warehouse.schema import replace_table
from warehouse.sql import scalar, sql_file

SAME_BUILDING_WITHIN = 50  # m


def merge_buildings(con: DuckDBPyConnection) -> list[str]:
    """Returns what there is to say about register rows that match no building."""
    replace_table(con, "buildings", sql_file(__package__, "buildings"))
    con.execute(sql_file(__package__, "unmatched"))
    count, example = con.execute(
        "SELECT count(*), min(id) FROM rejects WHERE cause = 'unmatched'"
    ).fetchall()[0]
    if not count:
        return []
    known = scalar(con, "SELECT min(building_id) FROM buildings")
    advice = f"footprints have ids such as {known}" if known else "no footprints are loaded yet"
    return [
        f"No building matches {counted(count, 'register row')}, such as {example}: {advice}. "
        "They are listed in rejects until one does."
    ]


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
