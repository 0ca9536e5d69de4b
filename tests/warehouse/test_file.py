"""The warehouse as a file: who can open it, and what is refused."""

import subprocess
import sys

import duckdb
import pytest

import citytwin
from citytwin import CitytwinError
from tests.files import column, write_footprints
from warehouse import connection, migrations

PLAIN_CLIENT = """
import sys, duckdb
con = duckdb.connect(sys.argv[1], read_only=True, config={"autoload_known_extensions": False})
for (name,) in con.execute("SHOW TABLES").fetchall():
    print(name, len(con.execute(f"FROM {name} LIMIT 5000").fetchall()))
"""


def test_a_plain_duckdb_client_reads_every_table(town):
    output = subprocess.check_output(
        [sys.executable, "-I", "-c", PLAIN_CLIENT, town.path], text=True
    )
    counts = dict(line.split() for line in output.splitlines())
    assert set(counts) == set(column(town, "SHOW TABLES"))
    assert counts["buildings"] == counts["floor_predictions"] != "0"


def test_every_table_and_column_has_a_comment(town):
    bare = """
        SELECT table_name FROM duckdb_tables() WHERE comment IS NULL
        UNION ALL SELECT column_name FROM duckdb_columns() WHERE NOT internal AND comment IS NULL
    """
    assert column(town, bare) == []


def test_a_write_leaves_no_log_beside_the_file(twin, tmp_path):
    twin.load("buildings", write_footprints(tmp_path / "a.gpkg", 1))
    assert [path.name for path in tmp_path.glob("test.*")] == ["test.duckdb"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("UPDATE warehouse_info SET format_version = 99", "Upgrade citytwin"),
        ("DROP TABLE warehouse_info", "not a citytwin warehouse"),
    ],
)
def test_a_newer_or_foreign_file_is_refused_untouched(town, change, message):
    with duckdb.connect(town.path) as con:
        con.execute(change)
    before = town.path.read_bytes()
    with pytest.raises(CitytwinError, match=message):
        town.build()
    assert town.path.read_bytes() == before


def test_an_older_file_is_migrated_once_when_opened(town, monkeypatch):
    step = lambda con: con.execute("ALTER TABLE sources ADD COLUMN added INTEGER")  # noqa: E731
    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, step])
    for _ in range(2):
        assert column(town, "SELECT DISTINCT added FROM sources") == [None]
    assert column(town, "SELECT format_version FROM warehouse_info") == [
        len(migrations.MIGRATIONS) + 1
    ]


def test_a_file_in_use_names_the_program_that_holds_it(town, monkeypatch):
    monkeypatch.setattr(connection, "LOCK_WAIT_SECONDS", 0.2)
    hold = "import sys, duckdb; c = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", hold, town.path], stdin=-1, stdout=-1) as holder:
        holder.stdout.readline()
        with pytest.raises(CitytwinError, match=rf"in use by .*PID {holder.pid}"):
            town.build()
        holder.communicate(b"\n")


def test_a_data_file_given_as_the_warehouse_is_refused(tmp_path):
    path = write_footprints(tmp_path / "a.parquet", 1)
    with pytest.raises(CitytwinError, match="comes first"):
        citytwin.open(path).load("buildings", path)


def test_reading_a_missing_warehouse_does_not_create_it(twin):
    for call in (twin.status, twin.build, lambda: twin.sql("SELECT 1")):
        with pytest.raises(CitytwinError, match="does not exist"):
            call()
    assert not twin.path.exists()


def test_an_empty_file_becomes_the_warehouse(twin, tmp_path):
    twin.path.touch()
    assert twin.load("buildings", write_footprints(tmp_path / "a.parquet", 1)).loaded == 1


def test_a_build_does_not_replace_a_users_own_table(twin, tmp_path):
    twin.load("buildings", write_footprints(tmp_path / "a.parquet", 1))
    with duckdb.connect(twin.path) as con:
        con.execute("CREATE TABLE Objects AS SELECT 42")
    with pytest.raises(CitytwinError, match="ALTER TABLE objects RENAME"):
        twin.build()
    assert column(twin, "FROM objects") == [42]
