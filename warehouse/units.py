"""Which rows of `units` count, where several files list the same unit or building."""

# The latest file for each unit or, where units have no ids, for each building.
CURRENT_UNITS = """
    FROM units QUALIFY source_id = max(source_id) OVER (PARTITION BY id_key, row_key)
"""


def with_current_units(select: str) -> str:
    """The SELECT, which may read `current_units`."""
    return f"WITH current_units AS NOT MATERIALIZED ({CURRENT_UNITS}) FROM ({select})"
