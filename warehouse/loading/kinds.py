"""The kinds of data that can be loaded."""

from dataclasses import dataclass

MAPS = (".gpkg", ".shp", ".geojson", ".fgb", ".sqlite", ".gdb", ".parquet", ".geoparquet")
MODELS = (".json", ".jsonl", ".gml", ".kml")
TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
SET_ASIDE = ("rejects", "ignored_values")


@dataclass(frozen=True)
class Kind:
    loader: str  # module:function, imported only when needed
    noun: str
    suffixes: tuple[str, ...]  # of the files taken from a folder
    tables: tuple[str, ...]  # that hold its rows by source_id


KINDS = {
    "buildings": Kind(
        "building_rows:load_buildings",
        "building",
        MAPS + MODELS,
        ("building_rows", "solids", *SET_ASIDE),
    ),
    "records": Kind("building_rows:load_records", "record", TABLES, ("building_rows", *SET_ASIDE)),
    "units": Kind("units:load_units", "unit", TABLES, ("units", *SET_ASIDE)),
    "census": Kind(
        "census:load_census", "neighbourhood", MAPS + TABLES, ("census_rows", *SET_ASIDE)
    ),
    "points": Kind("scans:load_points", "point", (".las", ".laz"), ("points",)),
    "model": Kind("model:load_model", "floor model", (".json",), ("loaded_models",)),
}
