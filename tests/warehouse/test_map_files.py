"""Maps as they are downloaded: zipped, in old encodings, in oddly named folders."""

import os
import shutil
import sqlite3
import zipfile
from contextlib import closing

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
    (folder / "a;b.shp.xml").write_text("<metadata/>")
    [path], _ = find_files([folder / "a*"], KINDS["buildings"])
    assert addresses(path) == [ADDRESS]


def test_a_folder_does_not_give_the_copies_in_its_hidden_folders(tmp_path):
    for name in ("a.csv", "~$a.xlsx", ".ipynb_checkpoints/a-checkpoint.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("id")
    assert find_files([tmp_path], KINDS["records"]) == ([tmp_path / "a.csv"], [])


@pytest.mark.parametrize("name", ["a.gml", "a.gpkg", "a.shp"])
def test_nothing_is_written_beside_a_map_even_for_a_moment(tmp_path, name):
    path = write_footprints(tmp_path / name, 1, address=[ADDRESS])
    path.with_suffix(".xsd").unlink(missing_ok=True)
    if name == "a.gpkg":
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA journal_mode = wal")
    os.utime(tmp_path, (0, 0))
    assert addresses(path) == [ADDRESS]
    assert tmp_path.stat().st_mtime == 0


def test_what_an_open_editor_has_saved_to_a_geopackages_log_is_read(tmp_path):
    path = write_footprints(tmp_path / "a.gpkg", 1, address=["old"])
    with closing(sqlite3.connect(path)) as editor:
        editor.executescript("PRAGMA journal_mode = wal; ALTER TABLE a RENAME address TO street")
        assert read_shapes(path, None).table["street"].to_pylist() == ["old"]


def test_a_file_in_no_known_format_is_not_given_gdals_advice(tmp_path):
    (tmp_path / "a.geojson").write_text("{}", "utf-16")
    with pytest.raises(CitytwinError, match="no known format, or is text that is not UTF-8"):
        addresses(tmp_path / "a.geojson")
