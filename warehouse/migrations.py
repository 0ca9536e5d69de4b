"""The format version, and the steps that bring an older warehouse up to it."""

from collections.abc import Callable
from pathlib import Path

from duckdb import DuckDBPyConnection

from warehouse.errors import CitytwinError
from warehouse.inserts import insert
from warehouse.schema import LOADED, create_table, declared_tables, existing_tables
from warehouse.sql import scalar, sql_file

# Named here, and not taken from the declarations, which later formats will change.
TABLES_OF_FORMAT_1 = """
    warehouse_info sources rejects ignored_values runs building_rows buildings points solids units
    census_rows census loaded_models footprint_measures scan_heights building_features
    solid_measures building_census floor_context floor_predictions floor_models record_flags
    floor_evaluations floor_scores floor_held_out floor_errors_by_count floor_cumulative_errors
    floor_rounding floor_feature_ranks floor_feature_subsets floor_feature_linkage
    floor_validation_curves floor_tuning_draws floor_tuning
""".split()  # noqa: SIM905


def _add_tables(con: DuckDBPyConnection) -> None:
    """Format 2 only adds tables. One of the user's own that has such a name is kept as NAME_own."""
    rows = con.execute("""
        SELECT lower(table_name), if(table_type = 'VIEW', 'VIEW', 'TABLE')
        FROM information_schema.tables
        WHERE table_catalog = current_database() AND table_schema = 'main'
    """).fetchall()
    taken = dict(rows)
    for name, table in declared_tables().items():
        if name in TABLES_OF_FORMAT_1:
            continue
        if name in taken:
            own = f"{name}_own"
            while own in taken:
                own += "_own"
            con.execute(f"ALTER {taken[name]} {name} RENAME TO {own}")
        if table.group == LOADED:
            create_table(con, name)
    _adopt_flags(con)
    insert(con, sql_file("warehouse", "scans_of_format_1"))


def _adopt_flags(con: DuckDBPyConnection) -> None:
    if "record_flags" in existing_tables(con):
        insert(con, f"INSERT INTO known_flags BY NAME {sql_file('warehouse', 'flags_of_format_1')}")


# MIGRATIONS[0] takes format 1 to format 2, and so on. To change a stored table, append a step
# here and add a test that opens a file of the format before it.
MIGRATIONS: list[Callable[[DuckDBPyConnection], None]] = [_add_tables]


def stand_in_for_new_tables(con: DuckDBPyConnection) -> None:
    """Let an older file be read as it is. That holds as long as formats only add tables."""
    existing = existing_tables(con)
    for name, table in declared_tables().items():
        if table.group == LOADED and name not in existing:
            con.execute(f"CREATE TEMP TABLE {name} ({table.definition})")
    if "known_flags" not in existing:
        _adopt_flags(con)


def current_version() -> int:
    return len(MIGRATIONS) + 1


def stored_version(con: DuckDBPyConnection, path: Path) -> int:
    """The file's format, 0 if it is still blank. Raises if it is not ours to touch."""
    tables = existing_tables(con)
    if "warehouse_info" not in tables:
        if tables or scalar(con, "SELECT count(*) FROM duckdb_views() WHERE NOT internal"):
            raise CitytwinError(
                f"{path} is not a citytwin warehouse, and was left as it is. "
                "Name a warehouse or a new file first, such as town.duckdb."
            )
        return 0
    version: int = scalar(con, "SELECT format_version FROM warehouse_info")
    if version > current_version():
        raise CitytwinError(
            f"{path} has format {version}, and this citytwin reads up to format "
            f"{current_version()}. Upgrade citytwin to open it."
        )
    return version


def migrate(con: DuckDBPyConnection, version: int) -> None:
    """Bring a file from `version` to the current format, inside the caller's transaction."""
    if version == 0:
        for name, table in declared_tables().items():
            if table.group == LOADED:
                create_table(con, name)
        con.execute(f"INSERT INTO warehouse_info (format_version) VALUES ({current_version()})")
    elif version < current_version():
        for step in MIGRATIONS[version - 1 :]:
            step(con)
        con.execute(f"UPDATE warehouse_info SET format_version = {current_version()}")
