"""Tell city models and BAG extracts from other files, without loading their readers."""

import re
import zipfile
import zlib
from pathlib import Path

HEAD_BYTES = 2**16
CITYJSON = re.compile(rb'"type"\s*:\s*"CityJSON(Feature)?"|"CityObjects"\s*:')
CITYGML = re.compile(rb"<(\w+:)?CityModel[\s>]")
BAG = re.compile(rb"<([\w-]+:)?(bagStand|BAG-Extract-Deelbestand-LVC)[\s>]")  # 2.0, and 1.0
BAG_MEMBER = re.compile(r"(PND|VBO)\d{8}[^/]*\.(xml|zip)$", re.IGNORECASE)
ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile unpacks others without bound


def is_cityjson(path: Path) -> bool:
    # Members come in any order, so megabytes of vertices may precede those that tell.
    named = path.name.lower().endswith((".city.json", ".city.jsonl", ".cityjson"))
    return named or _starts_like(path, (".json", ".jsonl"), CITYJSON)


def is_citygml(path: Path) -> bool:
    return _starts_like(path, (".gml", ".xml"), CITYGML)


def is_bag(path: Path) -> bool:
    if path.suffix.lower() != ".zip":
        return _starts_like(path, (".xml",), BAG)
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            if any(map(BAG_MEMBER.search, names)):
                return True
            readable = (each for each in archive.infolist() if each.compress_type in ZIP_METHODS)
            for entry in [each for each in readable if each.filename.lower().endswith(".xml")][:3]:
                with archive.open(entry) as member:
                    if BAG.search(member.read(HEAD_BYTES)):
                        return True
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error):
        pass  # whichever reader gets the file says what is wrong with it
    return False


def _starts_like(path: Path, suffixes: tuple[str, ...], mark: re.Pattern[bytes]) -> bool:
    if path.suffix.lower() not in suffixes:
        return False
    try:
        with path.open("rb") as file:
            return bool(mark.search(file.read(HEAD_BYTES).replace(b"\0", b"")))  # of UTF-16
    except OSError:
        return False
