"""Match the loaded functions to the rooms, whichever is loaded first."""

from duckdb import DuckDBPyConnection

from warehouse.inserts import insert
from warehouse.messages import counted, listed
from warehouse.room_names import folded, plain_name
from warehouse.sql import scalar

# One row for each row of function_rows and room that it fits. The lowest `fit` is the closest.
MATCHES = rf"""
    WITH rooms AS (
        SELECT
            space_id, global_id, {folded("model")} AS model,
            {folded("coalesce(nullif(long_name, ''), name)")} AS full_name,
            {plain_name("full_name")} AS plain_name
        FROM spaces
    ),
    keys AS (
        SELECT space_id, model, 1 AS fit, global_id AS key FROM rooms
        UNION ALL SELECT space_id, model, 2, full_name FROM rooms
        UNION ALL SELECT space_id, model, 3, plain_name FROM rooms
    ),
    scoped_keys AS (SELECT space_id, fit, key, unnest([model, '']) AS model FROM keys),
    wanted AS (
        SELECT
            source_id, row_number, rtrim({folded("function")}, '.') AS function,
            regexp_replace({folded("coalesce(model, '')")}, '\.ifc(zip)?$', '') AS model,
            coalesce(global_id, {folded("long_name")}) AS key,
            unnest(if(global_id IS NULL, [2, 3], [1])) AS fit
        FROM function_rows
    )
    SELECT source_id, row_number, space_id, function, fit, model = '' AS for_any_model
    FROM wanted JOIN scoped_keys USING (model, fit, key)
"""


def report_unmatched(con: DuckDBPyConnection) -> list[str]:
    """List anew in `rejects` the functions that match no room, and say how many there are."""
    ours = "cause = 'unmatched' AND source_id IN (SELECT source_id FROM function_rows)"
    insert(
        con,
        f"""
        DELETE FROM rejects WHERE {ours};
        INSERT INTO rejects BY NAME
        SELECT
            source_id, row_number, coalesce(global_id, long_name) AS id, 'unmatched' AS cause,
            concat('no room', ' of ' || model, ' has this ', if(global_id IS NULL, 'name', 'id'))
                AS reason,
            json_merge_patch(
                coalesce(attributes, '{{}}'),
                to_json({{'model': model, 'long_name': long_name, 'function': function}})
            ) AS content
        FROM function_rows ANTI JOIN ({MATCHES}) USING (source_id, row_number)
        ORDER BY source_id, row_number
    """,
    )
    if not (count := scalar(con, f"SELECT count(*) FROM rejects WHERE {ours}")):
        return []
    example = scalar(con, f"SELECT id || ': ' || reason FROM rejects WHERE {ours} LIMIT 1")
    models = [m for (m,) in con.execute("SELECT DISTINCT model FROM spaces ORDER BY 1").fetchall()]
    loaded = f"Models loaded: {listed(models, 5)}." if models else "No model is loaded yet."
    return [
        f"No room matches {counted(count, 'function')} ({example}). {loaded} "
        "They are listed in rejects until one does."
    ]
