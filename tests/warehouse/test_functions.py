"""Room names, tables of functions, and how the two meet."""

import duckdb
import pytest

from citytwin import CitytwinError
from transforms.spaces import space_functions
from transforms.step import start_build
from warehouse.connection import transaction
from warehouse.loading.function_matches import report_unmatched
from warehouse.loading.load import load
from warehouse.loading.merge import merge_sources
from warehouse.loading.options import LoadOptions
from warehouse.messages import no_progress
from warehouse.room_names import plain_name

ROOMS = [
    ("a", "g1", "Office 1"),
    ("a", "G1", "Office 2"),
    ("a", "g2", "Corridor"),
    ("a", "g3", "Room"),
    ("b", "g1", "Corridor"),
]


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("Office 2.14a", "office"),
        (" OFFICE-III", "office"),
        ("Büro1", "büro"),
        ("WC2", "wc"),
        ("Meeting \N{NO-BREAK SPACE}room B", "meeting room"),
        ("厨房1", "厨房"),
        ("Room 12", None),
        ("A101", None),
        ("N/A", None),
        (None, None),
    ],
)
def test_a_name_loses_its_case_and_numbering(name, plain):
    assert duckdb.execute(f"SELECT {plain_name('$1::VARCHAR')}", [name]).fetchone() == (plain,)


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    with transaction(tmp_path_factory.mktemp("functions") / "rooms.duckdb") as con:
        con.commit()
        con.begin()
        yield con


@pytest.fixture
def con(warehouse):
    yield warehouse
    warehouse.rollback()
    warehouse.begin()


def functions(con, tmp_path, table):
    """Those of ROOMS, which are loaded after the table."""
    (path := tmp_path / "functions.csv").write_text(table)
    load(con, "functions", [path], LoadOptions(), False, no_progress)
    con.executemany(
        "INSERT INTO spaces (space_id, model, global_id, long_name) VALUES (?, ?, ?, ?)",
        [(str(row), *room) for row, room in enumerate(ROOMS)],
    )
    report_unmatched(con)
    with start_build(con, no_progress) as build:
        space_functions.run(build)
    return [f for (f,) in con.sql("SELECT function FROM space_functions").fetchall()]


def test_an_id_is_case_sensitive_and_stays_in_its_model(con, tmp_path):
    found = functions(con, tmp_path, "Model;GlobalId;Function\nA.ifc;g1;Work\nA.ifc;G1;Lab\n")
    assert found == ["work", "lab", None, None, "corridor"]


def test_an_id_beats_a_full_name_which_beats_a_plain_one(con, tmp_path):
    table = "global_id,long_name,function\n,office,work\n,OFFICE 2,lab\n,corridor,way\ng2,,hall\n"
    assert functions(con, tmp_path, table) == ["work", "lab", "hall", None, "way"]


def test_a_table_in_the_models_own_words_leaves_the_other_names_standing(con, tmp_path):
    found = functions(con, tmp_path, "global_id,function\ng3,Office\n")
    assert found == ["office", "office", "corridor", "office", "corridor"]


def test_rows_that_are_blank_repeated_contradicted_or_unmatched_are_listed(con, tmp_path):
    functions(con, tmp_path, "global_id,function\ng1,x\ng1,X\ng1,y\ng2,\n,x\ng9,x\n")
    assert con.sql(
        "SELECT cause, reason FROM rejects ORDER BY row_number"
    ).df().values.tolist() == [
        ["duplicate", "the same id as row 2"],
        ["unusable", "row 2 gives it the function 'x'"],
        ["unusable", "no function"],
        ["unusable", "no global_id and no long_name"],
        ["unmatched", "no room has this id"],
    ]


def test_a_load_of_another_kind_leaves_unmatched_functions_listed(con, tmp_path):
    functions(con, tmp_path, "global_id,function\ng9,x\n")
    assert merge_sources(con, "records") == []
    assert con.sql("SELECT id, cause FROM rejects").fetchall() == [("g9", "unmatched")]


def test_a_table_that_names_no_room_is_refused(con, tmp_path):
    with pytest.raises(CitytwinError, match="--map global_id=COLUMN"):
        functions(con, tmp_path, "number,function\n1,office\n")
