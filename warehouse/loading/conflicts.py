"""Files that are each sound, but would give wrong results together."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from warehouse.connection import load_spatial
from warehouse.errors import CitytwinError
from warehouse.loading.height_units import TALLEST_USUAL_STOREY, doubtful_unit
from warehouse.loading.options import Source
from warehouse.loading.sources import forget
from warehouse.messages import counted
from warehouse.sql import scalar

SAME_BUILDING_WITHIN = 2  # m between two sources' footprints
SAME_SURVEY_WITHIN = 365  # days


def check_shared_ids(con: DuckDBPyConnection, source: Source) -> None:
    """Two districts that both number their buildings from 1 must not be merged by id."""
    if scalar(con, "SELECT count(*) FROM sources WHERE kind = 'buildings'") < 2:
        return
    load_spatial(con)
    shared, apart, other = con.execute(f"""
        SELECT count(*), count(*) FILTER (apart), arg_max(path, (apart, path))
        FROM (
            SELECT path, ST_Distance_GEOS(new.geom, old.geom) > {SAME_BUILDING_WITHIN} AS apart
            FROM building_rows AS new
            JOIN building_rows AS old USING (id_key)
            JOIN sources ON sources.source_id = old.source_id AND kind = 'buildings'
            WHERE new.source_id = {source.source_id} AND old.source_id < new.source_id
        )
    """).fetchall()[0]
    if 2 * apart > shared:
        raise CitytwinError(
            f"{source.path} shares {counted(apart, 'id')} with {other}, for buildings in other "
            "places. Name a column that is unique across files with --map id=COLUMN, name "
            "buildings for their place with --map id=, or supersede that file with --replace."
        )
    if shared:
        moved = f", and moved {apart:,} of them to another place" * bool(apart)
        source.notes.append(f"Merged {counted(shared, 'building')} by id with {other}{moved}.")


def check_editions(con: DuckDBPyConnection, source: Source, first_new_id: int) -> None:
    """Next month's register, loaded beside this month's, would contradict it at every mend."""
    if not scalar(con, f"FROM sources WHERE kind = 'records' AND source_id < {first_new_id}"):
        return
    for source_id, other, roles, differing in con.execute(f"""
        SELECT old.source_id, path, json_keys(any_value(mapping)),
            count_if(new.floors <> old.floors)
        FROM building_rows AS new
        JOIN building_rows AS old USING (id_key)
        JOIN sources ON sources.source_id = old.source_id AND kind = 'records'
        WHERE new.source_id = {source.source_id} AND old.source_id < {first_new_id}
        GROUP BY old.source_id, path, row_count HAVING 2 * count(*) > row_count ORDER BY 1
    """).fetchall():
        is_alike = Path(other).name == source.path.name and source.mapping.keys() >= set(roles)
        if is_alike and not Path(other).exists():
            forget(con, "records", "source_id = ?", [source_id])
            source.notes.append(f"Replaced {other}, which has moved here.")
        elif differing:
            source.notes.append(
                f"For {counted(differing, 'building')}, {other} has other floors, which will be "
                "flagged as contradictory. If this is its newer edition, load it with --replace."
            )


def check_storeys(con: DuckDBPyConnection) -> None:
    """Heights in feet may only show once a register gives the floors."""
    for path, storey in con.execute(f"""
        SELECT path, median(least(height, height_max) / given_floors) AS storey
        FROM building_rows JOIN sources USING (source_id) JOIN buildings USING (id_key)
        WHERE height_unit IS NULL AND given_floors >= 2 AND least(height, height_max) > 0
        GROUP BY path HAVING count(*) >= 20 AND storey > {TALLEST_USUAL_STOREY}
    """).fetchall():
        raise doubtful_unit(path, f"with the records, they come to {storey:.1f} a floor")


def check_overlaps(con: DuckDBPyConnection, first_new_id: int) -> list[str]:
    """Flight strips overlap, and are pooled. Surveys of different years must not be.

    A linked file counts once it has been surveyed: its header may claim a place that it lacks.
    """
    pair = con.execute(f"""
        WITH tiles AS MATERIALIZED (
            SELECT source_id, path, scan_date, xmin, ymin, xmax, ymax,
                (xmax - xmin) * (ymax - ymin) AS area
            FROM sources WHERE xmax > xmin AND ymax > ymin AND ground_count IS NOT NULL
        ),
        pairs AS MATERIALIZED (
            SELECT new, old FROM tiles AS new JOIN tiles AS old
                ON new.xmin < old.xmax AND new.xmax > old.xmin
                AND new.ymin < old.ymax AND new.ymax > old.ymin
        )
        SELECT new.path, old.path, abs(new.scan_date - old.scan_date) AS days
        FROM pairs
        WHERE new.source_id >= {first_new_id} AND old.source_id < new.source_id
            AND (least(new.xmax, old.xmax) - greatest(new.xmin, old.xmin))
                * (least(new.ymax, old.ymax) - greatest(new.ymin, old.ymin))
                > 0.5 * least(new.area, old.area)
        ORDER BY days DESC NULLS LAST, 1, 2 LIMIT 1
    """).fetchone()
    if not pair:
        return []
    new, old, days = pair
    if days and days > SAME_SURVEY_WITHIN:
        raise CitytwinError(
            f"{new} covers the same area as {old}, flown {days:,} days apart: heights would mix "
            "the two. Load the newer scan alone, with --replace."
        )
    return [
        f"{new} overlaps {old}, and their points are pooled. For a newer survey, use --replace."
    ]
