"""Maps as they are downloaded: zipped, in old encodings, in oddly named folders."""

import shutil
import zipfile

import geopandas as gpd
import pytest

from citytwin import CitytwinError
from tests.files import box, write_footprints
from warehouse.loading.files import find_files
from warehouse.loading.kinds import KINDS
from warehouse.loading.reading import read_shapes

ADDRESS = "Œuvre d'été €"


@pytest.fixture
def shapefile(tmp_path):
    """In Windows-1252, with no .cpg, and marked "ANSI" as ArcGIS does."""
    path = tmp_path / "town.shp"
    frame = gpd.GeoDataFrame({"address": [ADDRESS]}, geometry=[box()], crs=28992)
    frame.to_file(path, encoding="cp1252")
    path.with_suffix(".cpg").unlink()
    table = bytearray(path.with_suffix(".dbf").read_bytes())
    table[29] = 0x57
    path.with_suffix(".dbf").write_bytes(table)
    return path


def zipped(shapefile, *folders, without=""):
    path = shapefile.with_name("download.ZIP")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/._town.shp", "not a map")
        archive.writestr("metadata.json", "{}")
        for folder in folders:
            for part in shapefile.parent.glob("town.*"):
                if part.suffix != without:
                    archive.write(part, f"{folder}/{part.name}")
    return path


def addresses(path, layer=None):
    return read_shapes(path, layer).table["address"].to_pylist()


def test_a_shapefile_is_found_in_a_folder_of_a_zip_and_keeps_its_letters(shapefile):
    assert addresses(zipped(shapefile, "Bâti 2024/data")) == [ADDRESS]


def test_layers_of_one_name_in_a_zip_are_told_apart_by_their_files(shapefile):
    path = zipped(shapefile, "2023", "2024")
    with pytest.raises(CitytwinError, match=r"2 layers.*--layer.*2024/town\.shp:town"):
        addresses(path)
    assert addresses(path, "2024/town.shp:town") == [ADDRESS]


def test_a_zipped_shapefile_without_its_attributes_is_refused_by_its_name_in_the_zip(shapefile):
    with pytest.raises(CitytwinError, match=r"download\.ZIP.data.town\.shp lacks its \.dbf"):
        addresses(zipped(shapefile, "data", without=".dbf"))


def test_a_zipped_geodatabase_is_one_map(tmp_path):
    frame = gpd.GeoDataFrame({"address": [ADDRESS]}, geometry=[box()], crs=28992)
    frame.to_file(tmp_path / "town.gdb", driver="OpenFileGDB")
    shutil.make_archive(tmp_path / "town.gdb", "zip", tmp_path, "town.gdb")
    assert addresses(tmp_path / "town.gdb.zip") == [ADDRESS]


def test_a_false_claim_of_utf_8_is_named(shapefile):
    shapefile.with_suffix(".cpg").write_text("UTF-8")
    with pytest.raises(CitytwinError, match=r"delete its \.cpg"):
        addresses(shapefile)


def test_a_glob_in_an_oddly_named_folder_gives_the_shapefile_without_its_parts(tmp_path):
    folder = tmp_path / "new! l'été [1]"
    folder.mkdir()
    write_footprints(tmp_path / "a.shp", 1, address=[ADDRESS])
    for part in list(tmp_path.glob("a.*")):
        part.rename(folder / f"a;b{part.suffix}")
    [path], _ = find_files([folder / "a*"], KINDS["buildings"])
    assert addresses(path) == [ADDRESS]
