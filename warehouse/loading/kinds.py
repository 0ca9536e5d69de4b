"""The kinds of data that can be loaded."""

import re
from dataclasses import dataclass
from pathlib import Path

from warehouse.readers.formats import is_bag, is_citygml

MAPS = (".gpkg", ".shp", ".geojson", ".fgb", ".sqlite", ".gdb", ".parquet", ".geoparquet")
MODELS = (".json", ".jsonl", ".gml", ".kml")
TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
LAS = (".las", ".laz")
RASTERS = (".tif", ".tiff", ".asc")
SET_ASIDE = ("rejects", "ignored_values")
IFC_ROOMS = ("ifc_models", "storeys", "spaces", "space_boundaries", "space_properties")
IFC_ELEMENTS = ("space_parts", "walls", "doors", "windows", "wall_openings", "stairs")


@dataclass(frozen=True)
class Kind:
    loader: str  # module:function, imported only when needed
    noun: str
    suffixes: tuple[str, ...]  # of the files taken from a folder
    tables: tuple[str, ...]  # that hold its rows by source_id
    bag_code: str | None = None  # in the names of BAG's files of this kind

    def takes(self, path: Path) -> bool:
        """Whether a file in a folder is of this kind. XML and zips can be anything."""
        if path.suffix.lower() in self.suffixes:
            return True
        if self.bag_code == "PND" and is_citygml(path):
            return True
        code = re.search(r"([A-Z]{3})\d{8}", path.name)
        return bool(self.bag_code) and (not code or code[1] == self.bag_code) and is_bag(path)


KINDS = {
    "buildings": Kind(
        "building_rows:load_buildings",
        "building",
        MAPS + MODELS,
        ("building_rows", "solids", *SET_ASIDE),
        "PND",
    ),
    "records": Kind("building_rows:load_records", "record", TABLES, ("building_rows", *SET_ASIDE)),
    "units": Kind("units:load_units", "unit", TABLES, ("units", *SET_ASIDE), "VBO"),
    "census": Kind(
        "census:load_census", "neighbourhood", MAPS + TABLES, ("census_rows", *SET_ASIDE)
    ),
    "points": Kind("scans:load_points", "point", (*LAS, ".ply", ".xyz", ".pts"), ("points",)),
    "cad": Kind(
        "cad:load_cad", "model", (".obj", ".stl", ".ply", ".glb"), ("cad_models", "rejects")
    ),
    "ifc": Kind(
        "ifc:load_models", "room", (".ifc", ".ifczip"), (*IFC_ROOMS, *IFC_ELEMENTS, "rejects")
    ),
    "functions": Kind(
        "functions:load_functions", "function", TABLES, ("function_rows", *SET_ASIDE)
    ),
    "flood": Kind(
        "flood:load_flood",
        "flood area",
        MAPS + MODELS + RASTERS,
        ("flood_depths", "flood_grids", "rejects"),
    ),
    "model": Kind("model:load_model", "floor model", (".json",), ("loaded_models",)),
}
