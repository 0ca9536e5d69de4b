"""The cells of CSV files and workbooks, however they are saved. No warehouse is needed."""

import datetime

import openpyxl
import pytest

from citytwin import CitytwinError
from tests.files import write_text
from warehouse.readers.rows import name_key
from warehouse.readers.sheets import Advice
from warehouse.readers.tables import read_rows

CLEAN = "id,floors,address\n011,2,Rue d'Été 1\n022,3,Œuvre 2\n"
CELLS = {"id": ["011", "022"], "floors": ["2", "3"], "address": ["Rue d'Été 1", "Œuvre 2"]}


def read(path):
    return read_rows(path, ["id"], None, Advice("", ""))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", " , ").replace("Œuvre 2", '"Œuvre 2" '),
        "Floor register, 2024\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    ],
    ids=range(5),
)
def test_a_csv_gives_the_same_cells_however_it_is_saved(tmp_path, text, encoding):
    rows = read(write_text(tmp_path / "a.CSV", text, encoding))
    assert rows.table.to_pydict() == CELLS and not rows.problems


@pytest.mark.parametrize(
    ("cell", "encoding"),
    [("ÉÉ ±°§ ½", "cp1252"), ("\N{ZERO WIDTH SPACE}0503100000000022", "utf-8")],
)
def test_odd_letters_do_not_change_the_encoding(tmp_path, cell, encoding):
    rows = read(write_text(tmp_path / "a.csv", f"id;floors\n{cell};2\n", encoding))
    assert rows.table["id"].to_pylist() == [cell]
    assert bool(rows.notes) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("text", "names", "numbers"),
    [
        ("id,floors,\n,below,above\n1,0,4", ["id", "floors below", "floors above"], [3]),
        ("id,floors,\nnumber,below,above\n1,0,4", ["id", "floors below", "floors above"], [3]),
        ("id,floors,\na,unknown,ask\nb,2,done", ["id", "floors", "column 3"], [2, 3]),
        ("id,a,a,a (2)\n1,2,3,4", ["id", "a", "a (2)", "a (2) (2)"], [2]),
    ],
)
def test_each_column_gets_a_name_of_its_own(tmp_path, text, names, numbers):
    rows = read(write_text(tmp_path / "a.csv", text))
    assert (rows.table.column_names, rows.numbers.tolist()) == (names, numbers)


def test_a_name_matches_however_its_accent_is_written():
    assert name_key("E\N{COMBINING ACUTE ACCENT}tages") == name_key("étages")


def test_dates_and_truth_values_stay_no_numbers_and_rows_keep_their_numbers(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        [],
        [None, "id", "floors"],
        [None, 1, True],
        [],
        [None, 2, datetime.date(2024, 4, 3)],
    ):
        book.active.append(row)
    book.create_sheet("empty")
    book.save(tmp_path / "a.xlsx")
    rows = read(tmp_path / "a.xlsx")
    assert rows.table.to_pydict() == {"id": ["1", "2"], "floors": ["True", "2024-04-03"]}
    assert rows.numbers.tolist() == [3, 5]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [("a.xls", "<table></table>", r"a workbook \(Cfb error"), ("a.csv", "PK\3\4\x14\0", "no text")],
)
def test_a_file_that_is_not_what_its_name_says_is_refused(tmp_path, name, text, cause):
    with pytest.raises(CitytwinError, match=f"{name} cannot be read as .*{cause}"):
        read(write_text(tmp_path / name, text))
