"""One row a room: what it is used for, by a loaded table or else by its name."""

from transforms.step import Build
from warehouse.loading.function_matches import MATCHES
from warehouse.messages import counted
from warehouse.room_names import plain_name
from warehouse.schema import replace_table
from warehouse.sql import scalar

OWN_NAME = f"coalesce({plain_name('long_name')}, {plain_name('name')})"

# Beside a table's "circulation", the name "corridor" would look like a mislabel. So where a table
# brings words of its own to a model, only the names that are among the tables' words count.
FUNCTIONS = f"""
    WITH given AS (
        SELECT
            space_id,
            arg_min(function, (fit, for_any_model, -source_id, row_number)) AS given
        FROM ({MATCHES})
        GROUP BY space_id
    ),
    rooms AS (
        SELECT space_id, model, given, {OWN_NAME} AS own_name
        FROM spaces LEFT JOIN given USING (space_id)
    ),
    reworded AS (
        SELECT DISTINCT model
        FROM rooms ANTI JOIN (SELECT model, own_name AS given FROM rooms) USING (model, given)
        WHERE given IS NOT NULL
    ),
    usable_names AS (
        SELECT space_id, own_name AS usable_name FROM rooms
        WHERE model NOT IN (FROM reworded) OR own_name IN (SELECT given FROM given)
    )
    SELECT
        space_id,
        coalesce(given, usable_name) AS function,
        CASE WHEN given IS NOT NULL THEN 'table' WHEN function IS NOT NULL THEN 'name' END AS origin
    FROM rooms LEFT JOIN usable_names USING (space_id)
    ORDER BY space_id
"""


def run(build: Build) -> None:
    replace_table(build.con, "space_functions", FUNCTIONS)
    left_out = scalar(
        build.con,
        f"""SELECT count({OWN_NAME}) FROM spaces JOIN space_functions USING (space_id)
        WHERE function IS NULL""",
    )
    if left_out:
        build.notes.append(
            f"The table of functions leaves out {counted(left_out, 'named room')} of the models "
            "that it covers. Each is treated as unnamed, and gets a suggestion."
        )
