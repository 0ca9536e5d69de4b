"""Points in a workbook."""

import openpyxl
import pytest

from citytwin import CitytwinError
from warehouse.readers.xyz import open_xyz


def write_points(path, *rows):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("survey")
    for row in (["Survey"], [], ["No", "Northing", "Easting (ft)", " Z [ft] "], *rows):
        sheet.append(row)
    book.save(path)
    return path


def test_points_on_a_second_sheet_keep_their_axes_and_units(tmp_path):
    scan = open_xyz(write_points(tmp_path / "a.xlsx", [1, 20.5, 10, -3], [], [2, "21", 11.25, 4]))
    [chunk] = scan.chunks()
    assert [axis.tolist() for axis in chunk[:3]] == [[10, 11.25], [20.5, 21], [-3, 4]]
    assert (scan.xy_unit, scan.z_unit) == (0.3048, 0.3048)


def test_a_row_that_is_no_point_is_named(tmp_path):
    with pytest.raises(CitytwinError, match="row 5, is no point"):
        open_xyz(write_points(tmp_path / "a.xlsx", [1, 20, 10, 3], [2, 21, "lost", 4]))
