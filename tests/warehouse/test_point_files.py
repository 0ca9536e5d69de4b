"""Points from PLY and text, as people save them."""

import numpy as np
import pytest

from citytwin import CitytwinError
from tests.files import X, Y, column, rows, write_scan, write_text
from warehouse.readers import ply, point_lines, xyz

POINTS = [(1.5, 2.25, -3.0), (40.0, 50.5, 6.125)]
RD = "EPSG:28992"


def read(scan):
    return [point for chunk in scan.chunks() for point in zip(*chunk[:3], strict=True)]


def write_ply(path, points, form="binary_little_endian", kind="double", extra=(), after=""):
    types = {"double": "f8", "float": "f4"}
    names = ["x", "y", "z", *extra]
    lines = ["ply", f"format {form} 1.0", f"comment crs {RD}", f"element vertex {len(points)}"]
    lines += [f"property {kind} {name}" for name in names]
    lines += ["element face 1", "property list uchar int vertex_indices"] * bool(after)
    if form == "ascii":
        body = "".join(" ".join(map(str, point)) + " \n" for point in points).encode()
    else:
        body = np.array(points, (">" if "big" in form else "<") + types[kind]).tobytes()
    path.write_bytes("\n".join([*lines, "end_header\n"]).encode() + body + after.encode())
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "1.5 2.25 -3\n40 50.5 6.125",
        "  1.5   2.25 \t -3  9\r\n\r\n 40 50.5 6.125 9 \r\n",
        "1,5 2,25 -3\r40 50,5 6,125\r",
        "1.5\t2.25\t-3\n# été\n40\t50.5\t6.125\n",
        "Relevé 2024\n\nX;Y;Z;\n1,5;2,25;-3;\n;;;\n40;50,5;6,125;\n",
        'Name,z,Y,X\n"a, é",-3,2.25,1.5\nb,6.125,50.5,40\n',
        '"x","y","z"\n"1,5","2,25","-3"\n"40","50,5","6,125"\n',
        "//X Y Z R\n2\n1.5 2.25 -3 0\n40 50.5 6.125 0\n",
        "Northing (m) Easting (m) Elevation (m)\n2.25 1.5 -3\n50.5 40 6.125\n",
        "x, y, z\n1.5, 2.25, -3\nx, y, z\n4e1, 50.5, +6.125\n",
        "Flown on 1 3 2021\nx y z\n1.5 2.25 -3\n40 50.5 6.125\n",
        "P1,1.5,2.25,-3\nP2,40,50.5,6.125\n",
    ],
)
def test_text_reads_the_same_however_it_is_saved(tmp_path, text, encoding):
    assert read(xyz.open_xyz(write_text(tmp_path / "a.txt", text, encoding))) == POINTS


@pytest.mark.parametrize(
    "bad", ["1 2", "1 2 high", "1 2 nan", "1 2 3 4", "#N/A 2 3", '"1 2 3', "1 2 3,5"]
)
@pytest.mark.parametrize("line", [2, 777])
def test_a_bad_line_is_named(tmp_path, monkeypatch, bad, line):
    monkeypatch.setattr(point_lines, "BLOCK_LETTERS", 1000)
    lines = ["x y z"] + ["1.5 2 3"] * 900
    lines[line - 1] = bad
    with pytest.raises(CitytwinError, match=f"line {line}, is no point"):
        read(xyz.open_xyz(write_text(tmp_path / "a.xyz", "\n".join(lines))))


@pytest.mark.parametrize("size", [1, 7, 8, 9, 100])
def test_no_line_is_lost_between_blocks(tmp_path, monkeypatch, size):
    monkeypatch.setattr(point_lines, "BLOCK_LETTERS", size)
    points = [(i * 3, i, 7) for i in range(30)]
    text = "".join(f"{x} {y} {z}\n" + "\n" * (y % 4 == 0) for x, y, z in points)
    assert read(xyz.open_xyz(write_text(tmp_path / "a.xyz", text))) == points
    mesh = write_ply(tmp_path / "a.ply", points, "ascii", after="3 0 1 2\n")
    assert read(ply.open_ply(mesh)) == points


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "x,y\n1,2\n", "no x, y and z"),
        ("a.csv", "id,floors,year\n1,2,1990\n", "has the columns id, floors, year"),
        ("a.csv", "x,y,z\n1,5,2,5,3,5\n", "6 values a line under 3"),
        ("a.csv", "x,y,z,class\n1,2,3,300\n", "class from 0 to 255"),
        ("a.txt", "1 10 20 3\n2 11 25 3\n3 15 21 3\n", "number its points"),
        ("a.asc", "NCOLS 3\nNROWS 1\n1 2 3\n", "raster"),
        ("a.pts", "3\n1 2 3\n4 5 6\n", "holds 2 of its 3"),
        ("a.ply", "solid", "does not begin with 'ply'"),
    ],
)
def test_what_is_no_list_of_points_is_refused_with_the_cause(tmp_path, name, text, cause):
    open_scan = ply.open_ply if name == "a.ply" else xyz.open_xyz
    with pytest.raises(CitytwinError, match=cause):
        read(open_scan(write_text(tmp_path / name, text)))


def test_units_may_stand_in_the_line_below_the_header(tmp_path):
    scan = xyz.open_xyz(write_text(tmp_path / "a.csv", "x;y;z\nm;m;[ft]\n1;2;100\n"))
    assert (read(scan), scan.xy_unit, scan.z_unit) == ([(1, 2, 100)], 1, 0.3048)


def test_named_classes_and_heights_in_feet_are_read(twin, tmp_path):
    path = write_text(tmp_path / "a.csv", "x,y,Z (ft),Classification\n1,2,100,2.0\n\n3,4,10,\n")
    report = twin.load("points", path, crs="local")
    assert report.loaded == 2
    assert "Passed over 1 line" in str(report)
    stored = rows(twin, "SELECT z::DOUBLE, classification FROM points ORDER BY x")
    assert stored == [(30.48, 2), (3.048, 1)]


@pytest.mark.parametrize("form", list(ply.BYTE_ORDERS))
def test_ply_gives_its_system_classes_and_returns(twin, tmp_path, monkeypatch, form):
    monkeypatch.setattr(ply, "CHUNK_POINTS", 1)
    extra = ["scalar_Classification", "scalar_Return_Number", "scalar_NumberOfReturns"]
    points = [(X + 0.001, Y, 1, 5, 1, 2), (X + 1, Y, 2, 2, 2, 2)]
    twin.load("points", write_ply(tmp_path / "a.ply", points, form, extra=extra))
    stored = rows(twin, "SELECT x::DOUBLE, classification, last_return FROM points ORDER BY x")
    assert stored == [(X + 0.001, 5, False), (X + 1, 2, True)]
    assert column(twin, "SELECT crs FROM warehouse_info") == [RD]


def test_local_feet_become_metres_on_every_axis(twin, tmp_path):
    twin.load("points", write_text(tmp_path / "a.csv", "x_ft,y_ft,z\n10,20,100\n"), crs="local")
    assert rows(twin, "SELECT x::DOUBLE, y::DOUBLE, z::DOUBLE FROM points") == [
        (3.048, 6.096, 30.48)
    ]


def test_float32_map_coordinates_are_pointed_out(twin, tmp_path):
    path = write_ply(tmp_path / "a.ply", [(X, Y, 1)], kind="float")
    assert "steps of 0.031 m" in str(twin.load("points", path))


@pytest.mark.parametrize("form", ["ascii", "binary_big_endian"])
def test_a_damaged_ply_is_refused(tmp_path, form):
    path = write_ply(tmp_path / "a.ply", POINTS, form)
    whole = path.read_bytes()
    for count, cause in (b"3", "cut short"), (b"1", "wrong header"):
        path.write_bytes(whole.replace(b"vertex 2", b"vertex " + count))
        with pytest.raises(CitytwinError, match=cause):
            read(ply.open_ply(path))
    with pytest.raises(CitytwinError, match=r"vertex 2|line 10"):
        read(ply.open_ply(write_ply(path, [(1, 2, 3), (1, np.nan, 3)], form)))


def test_a_folder_gives_its_scans_and_not_its_tables(twin, tmp_path):
    folder = tmp_path / "scan"
    folder.mkdir()
    write_text(folder / "README.txt", "Flown on 1 3 2021\n")
    write_text(folder / "trees.csv", f"id,x,y,height\n1,{X},{Y},12\n")
    write_text(folder / "a.txt", f"{X} {Y} 1\n")
    write_text(folder / "b.xyz", f"{X} {Y} 2\n")
    assert "Passed over README.txt, trees.csv" in str(twin.load("points", folder, crs=RD))
    assert column(twin, "SELECT z FROM points ORDER BY z") == [1, 2]
    write_scan(folder / "c.laz", [X], [Y], [3], [2])
    twin.load("points", folder, crs=RD, replace=True)
    assert column(twin, "SELECT z FROM points ORDER BY z") == [2, 3]
