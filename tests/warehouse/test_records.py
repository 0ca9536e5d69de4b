"""Loading a register, as people really save one."""

import datetime
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest

import citytwin
from citytwin import CitytwinError
from tests.files import column, rows, write_footprints, write_text

IDS = ["0503100000000011", "0503100000000022"]
CLEAN = (
    "id,floors,year,address\n0503100000000011,2,1930,Rue d'Été 1\n0503100000000022,3,1985,Œuvre 2\n"
)
EXPECTED = [(IDS[0], 2, 1930, "Rue d'Été 1"), (IDS[1], 3, 1985, "Œuvre 2")]
MERGED = "SELECT building_id, given_floors, year, address FROM buildings"


@pytest.fixture(scope="module")
def with_footprints(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    with citytwin.open(folder / "a.duckdb") as twin:
        twin.load("buildings", write_footprints(folder / "a.parquet", 2, id=IDS))
    return twin.path


@pytest.fixture
def twin(with_footprints, tmp_path):
    with citytwin.open(shutil.copy(with_footprints, tmp_path)) as twin:
        yield twin


def write_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(";2;", ";2,0;").replace("\n0", "\n").replace("id;", "ID;"),
        CLEAN.replace("\n0", "\nNL.IMBAG.Pand.0").replace("1930", "01/02/1930"),
        CLEAN.replace("floors,year", "Floors,YEAR").replace("1985", "1985-03-01 00:00:00"),
    ],
    ids=range(4),
)
def test_every_spelling_of_a_register_gives_the_same_rows(twin, tmp_path, text):
    report = twin.load("records", write_text(tmp_path / "r.csv", text))
    assert rows(twin, MERGED) == EXPECTED
    assert (report.loaded, report.rejected) == (2, 0)


def test_a_workbook_with_a_cover_sheet_a_title_and_numbers_for_ids(twin, tmp_path):
    lines = [["Register"], [], ["Id", "Floors", "Year", "Address"]]
    lines += [[int(i), float(n), datetime.date(y, 5, 1), a] for i, n, y, a in EXPECTED]
    twin.load("records", write_workbook(tmp_path / "r.xlsx", cover=[["Hello"]], data=lines))
    assert rows(twin, MERGED) == EXPECTED


def test_a_renamed_sheet_still_replaces_its_rows(twin, tmp_path):
    for month, building in zip(("may", "june"), IDS, strict=True):
        twin.load(
            "records",
            write_workbook(tmp_path / "r.xlsx", **{month: [["id", "floors"], [building, 2]]}),
        )
    assert column(twin, "SELECT given_floors FROM buildings") == [None, 2]


def test_parquet_with_floats_for_ids(twin, tmp_path):
    pd.DataFrame({"pand": [float(i) for i in IDS], "n": [2.0, None]}).to_parquet(
        tmp_path / "r.parquet"
    )
    twin.load("records", tmp_path / "r.parquet", map={"id": "pand", "floors": "n"})
    assert column(twin, "SELECT given_floors FROM buildings") == [2, None]


def test_every_row_is_loaded_or_rejected_with_its_line_and_reason(twin, tmp_path):
    lines = ["id,floors", f"{IDS[0]},", f"{IDS[0]},2", f"{IDS[0]},5", "", ",3", "5.031E+14,3"]
    lines += [f"{IDS[1]},3-4", f"{IDS[1]},2.5", f"{IDS[1]},2,5", "999,1"]
    report = twin.load("records", write_text(tmp_path / "r.csv", "\n".join(lines)))
    assert rows(twin, "SELECT row_number, cause, left(reason, 22) FROM rejects ORDER BY 1") == [
        (2, "duplicate", "the same id as row 3"),
        (4, "duplicate", "the same id as row 3"),
        (6, "unusable", "no id"),
        (7, "unusable", "a spreadsheet rounded "),
        (8, "unusable", "floors is '3-4', which"),
        (9, "unusable", "floors is '2.5', which"),
        (10, "unusable", "3 values under 2 colum"),
        (11, "unmatched", "no building has this i"),
    ]
    assert rows(twin, "SELECT given_floors, other_floors FROM buildings") == [
        (2, [5]),
        (None, None),
    ]
    assert "No building matches 1 register row" in str(report)


def test_an_unmatched_row_is_matched_when_its_building_arrives(twin, tmp_path):
    twin.load("records", write_text(tmp_path / "r.csv", "id,floors\nb0,7\n"))
    assert twin.status().rejected == {"unmatched": 1}
    twin.load("buildings", write_footprints(tmp_path / "b.parquet", 1))
    assert twin.status().rejected == {}
    assert column(twin, "SELECT given_floors FROM buildings WHERE building_id = 'b0'") == [7]


def test_an_id_that_excel_cut_to_15_digits_matches_no_other_building(twin, tmp_path):
    lines = [["id", "floors"], [1503100000000010, 9], [IDS[0], 2]]
    twin.load("records", write_workbook(tmp_path / "r.xlsx", data=lines))
    assert "rounded the id" in column(twin, "SELECT reason FROM rejects")[0]


def test_an_unclear_register_is_refused_and_the_earlier_one_kept(twin, tmp_path):
    twin.load("records", write_text(tmp_path / "r.csv", CLEAN))
    for text, message in [
        ("pand;floors\n1;2\n", "--map id=COLUMN.*pand, floors"),
        ("id,storeys\n1,2\n", "--map floors=COLUMN"),
        ("id,floors,Floors\n1,2,3\n", "two columns named"),
        ('id,floors\n1,"2\n2,3\n', "line 2 has a stray or unclosed quote"),
        ("id,floors\n", "no rows"),
        ("id,floors\n1,many\n", "no usable row"),
        ("", "0 bytes"),
    ]:
        with pytest.raises(CitytwinError, match=rf"r\.csv.*{message}"):
            twin.load("records", write_text(tmp_path / "r.csv", text))
    assert rows(twin, MERGED) == EXPECTED


def test_a_serial_number_named_id_does_not_beat_the_buildings_id(twin, tmp_path):
    twin.load("records", write_text(tmp_path / "r.csv", f"ID,building_id,floors\n1,{IDS[1]},4\n"))
    assert column(twin, "SELECT given_floors FROM buildings") == [None, 4]


def test_a_row_shifted_by_an_unquoted_comma_is_rejected(twin, tmp_path):
    text = f"id,address,floors,note\n{IDS[0]},Main St, 12,3,\n{IDS[1]},Elm St,2,\n"
    assert twin.load("records", write_text(tmp_path / "r.csv", text)).rejected == 1
    assert column(twin, "SELECT given_floors FROM buildings") == [None, 2]


def test_three_decimals_that_a_workbook_holds_as_a_number_are_no_thousands(twin, tmp_path):
    lines = [["id", "floors", "tax"], [IDS[0], 2, 85.125], [IDS[1], 3, "80,5"]]
    twin.load("records", write_workbook(tmp_path / "r.xlsx", data=lines), feature="tax")
    assert column(twin, "SELECT extra_features->>'tax' FROM buildings") == ["85.125", "80.5"]


def test_columns_of_odd_types_are_kept_but_no_features(twin, tmp_path):
    odd = {"id": IDS, "floors": np.float16([2, 3]), "status": [{"a": 1}] * 2}
    pd.DataFrame(odd).to_parquet(path := tmp_path / "r.parquet")
    with pytest.raises(CitytwinError, match="text or numbers in status"):
        twin.load("records", path, feature="status")
    twin.load("records", path)
    query = "SELECT given_floors, attributes->>'$.status.a' FROM buildings"
    assert rows(twin, query) == [(2, "1"), (3, "1")]


def test_a_feature_with_decimal_commas_is_a_number(twin, tmp_path):
    text = f"id;floors;tax\n{IDS[0]};2;1.234,5\n{IDS[1]};3;80,25\n"
    twin.load("records", write_text(tmp_path / "r.csv", text), feature="tax")
    assert column(twin, "SELECT extra_features->>'tax' FROM buildings") == ["1234.5", "80.25"]
