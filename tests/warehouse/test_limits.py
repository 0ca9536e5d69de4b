"""Small files that would take gigabytes are refused, and large real ones are not."""

import json
import struct
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from citytwin import CitytwinError
from tests.files import box, write_text
from warehouse.loading.reading import read_shapes
from warehouse.readers import archives, workbook
from warehouse.readers.meshes import read_mesh
from warehouse.readers.ply import open_ply
from warehouse.readers.sheets import Advice
from warehouse.readers.tables import read_rows


def read(path):
    return read_rows(path, ["id"], None, Advice("", "")).table.to_pydict()


def write_xlsx(path, **cells):
    book = openpyxl.Workbook()
    for place, value in cells.items():
        book.active[place] = value
    book.active["XFD1048575"].number_format = "0.0"  # a format alone takes no room
    book.save(path)
    return path


def write_ods(path, *rows):
    """A row is how often it is repeated, how many blank cells it begins with, and its text."""
    content = "".join(
        f'<table:table-row table:number-rows-repeated="{times}">'
        + f'<table:table-cell table:number-columns-repeated="{blanks}"/>'
        + f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
        * bool(text)
        + "</table:table-row>"
        for times, blanks, text in rows
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml", f'<a><table:table table:name="a">{content}</table:table></a>'
        )
    return path


def write_xls(path, *places):
    """The least that Excel 97's format needs, with a 1 at each row and column."""

    def record(kind, form="", *values):
        return struct.pack(f"<HH{form}", kind, struct.calcsize(f"<{form}"), *values)

    book = record(0x809, "HH12x", 0x600, 5) + record(0x85, "IxxBx1s", 37, 1, b"a") + record(10)
    cells = b"".join(record(0x203, "HHxxd", *place, 1) for place in places)
    stream = book + record(0x809, "HH12x", 0x600, 16) + cells + record(10)
    end = 2**32 - 2
    header = struct.pack(
        "<8s16x5H6x10I", bytes.fromhex("d0cf11e0a1b11ae1"), 62, 3, 0xFFFE, 9, 6,
        0, 1, 1, 0, 4096, end, 0, end, 0, 0,
    )  # fmt: skip
    chain = struct.pack("<10I", end - 1, end, *range(3, 10), end)
    entries = b"".join(
        struct.pack("<64sHBx3i36xII4x", name.encode("utf-16-le"), 2 * len(name) + 2, *fields)
        for name, *fields in (
            ("Root Entry", 5, -1, -1, 1, end, 0),
            ("Workbook", 2, -1, -1, -1, 2, 4096),
        )
    )
    sectors = header.ljust(512, b"\xff") + chain.ljust(512, b"\xff") + entries.ljust(512, b"\0")
    path.write_bytes(sectors + stream.ljust(4096, b"\0"))
    return path


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(workbook, "BASE_MEMORY", 2**26)


def test_a_workbook_may_have_a_stray_value_nearby_and_blank_rows_to_its_end(
    tmp_path, little_memory
):
    assert read(write_xlsx(tmp_path / "a.xlsx", A1="id", A2="b", AA9="x"))["id"] == ["b", None]
    table = [(1, 1, "id"), (2, 1, "b"), (999_996, 1024, "")]
    assert read(write_ods(tmp_path / "a.ods", *table)) == {"id": ["b", "b"]}
    assert workbook.read_sheets(write_xls(tmp_path / "a.xls", (4, 0))) == {"a": [[5, [1]]]}


@pytest.mark.parametrize(
    "write",
    [
        lambda folder: write_xlsx(folder / "a.xlsx", A1="id", AA1000000="x"),
        lambda folder: write_xlsx(folder / "a.xlsx", A1="id", XFD1000000="x"),
        lambda folder: write_xls(folder / "a.xls", (0, 0), (65_535, 255)),
        lambda folder: write_ods(folder / "a.ods", (1, 1, "id"), (30_000, 1, "x" * 30_000)),
    ],
    ids=["far value", "farthest value", "far value in xls", "repeated text"],
)
def test_a_small_workbook_that_needs_much_memory_is_refused(tmp_path, little_memory, write):
    with pytest.raises(CitytwinError, match=r"a\.\w+ needs more memory.*Ctrl\+End"):
        read(write(tmp_path))


def test_a_huge_text_in_a_workbook_is_located(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "LONGEST_LINE_BYTES", 1000)
    with pytest.raises(CitytwinError, match="text of over 16 MiB in row 3 of Sheet"):
        read(write_xlsx(tmp_path / "a.xlsx", A1="id", A3="x" * 1001))


@pytest.mark.parametrize("name", ["a.xlsx", "a.zip"])
def test_a_zip_that_expands_too_far_is_not_unpacked(tmp_path, monkeypatch, name):
    monkeypatch.setattr(archives, "ALWAYS_SAFE_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.geojson", " " * 2**21)
    with pytest.raises(CitytwinError, match="expands to 2 MiB, over 200 times"):
        read(tmp_path / name) if name == "a.xlsx" else read_shapes(tmp_path / name, None)


def test_a_csv_cell_may_hold_a_large_polygon(tmp_path):
    shape = "1 2," * 50_000
    assert read(write_text(tmp_path / "a.csv", f'id,wkt\nb,"{shape}"\n'))["wkt"] == [shape]


@pytest.mark.parametrize(
    ("commas", "filler", "rows", "message"),
    [
        (2**25, "", 1, "line of over 16 MiB"),
        (5000, "a", 1, "5,001 columns"),
        (4000, "", 3000, "far fewer"),
    ],
)
def test_a_csv_that_is_too_wide_is_refused(tmp_path, commas, filler, rows, message):
    with pytest.raises(CitytwinError, match=message):
        read(write_text(tmp_path / "a.csv", "id" + f",{filler}" * commas + "\nb" * rows))


def test_parquet_that_repeats_a_megabyte_in_every_row_is_refused(tmp_path):
    column = pa.DictionaryArray.from_arrays(np.zeros(300, np.int32), ["x" * 2**20])
    pq.write_table(pa.table({"id": column}), tmp_path / "a.parquet", store_schema=False)
    with pytest.raises(CitytwinError, match="over 1,000 times its size"):
        read(tmp_path / "a.parquet")


def test_collections_nested_without_end_are_refused(tmp_path):
    wkb = struct.pack("<BII", 1, 7, 1) * 2000 + box().wkb
    pq.write_table(pa.table({"id": ["b"], "geometry": [wkb]}), tmp_path / "a.parquet")
    with pytest.raises(CitytwinError, match="row 1, has over 1,000 collections"):
        read_shapes(tmp_path / "a.parquet", None)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.gml", '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "declares XML entities"),
        ("a.kml", '<!DOCTYPE kml [<!ENTITY e "x">]><kml>&e;</kml>', "declares XML entities"),
        ("a.geojson", '{"type":"FeatureCollection","features":' + "[" * 5000, "nested"),
    ],
    ids=["gml", "kml", "geojson"],
)
def test_entities_and_endless_nesting_in_a_map_are_refused(tmp_path, name, text, message):
    with pytest.raises(CitytwinError, match=message):
        read_shapes(write_text(tmp_path / name, text), None)


def test_a_ply_header_that_promises_a_trillion_lines_is_not_waited_for(tmp_path):
    header = "ply\nformat ascii 1.0\nelement a 1000000000000\nelement vertex 1\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    with pytest.raises(CitytwinError, match="cut short"):
        open_ply(write_text(tmp_path / "a.ply", header + "end_header\n1 2 3\n"))


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ({"accessors": [{"count": 10**9}]}, "claims more vertices"),
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, "without Draco"),
    ],
)
def test_a_glb_without_the_vertices_that_it_claims_is_refused(tmp_path, tree, message):
    text = json.dumps(tree).encode()
    header = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON")
    (tmp_path / "a.glb").write_bytes(header + text)
    with pytest.raises(CitytwinError, match=message):
        read_mesh(tmp_path / "a.glb")
