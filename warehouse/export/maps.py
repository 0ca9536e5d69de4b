"""Formats that carry geometry and its coordinate system."""

import re
import shutil
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from warehouse.crs import LOCAL, PLAIN_METRES, parse_crs
from warehouse.errors import CitytwinError, reading
from warehouse.export.columns import is_geometry, recast, simple
from warehouse.export.text import copy_to
from warehouse.schema import stored_crs
from warehouse.sql import identifier, literal, scalar

# These columns are in a model's own coordinates, wherever it stands.
OF_IFC_MODELS = tuple(map(identifier, ("footprint", "axis", "foot", "head")))


def write_parquet(con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path) -> int:
    def with_crs(column: str, kind: str) -> str:
        if not is_geometry(kind):
            return column
        return f"ST_SetCRS({column}, {literal(parse_crs(_crs(con, rows, column, kind)).to_json())})"

    return copy_to(con, recast(rows, with_crs), path, "FORMAT parquet, COMPRESSION zstd")


def write_geopackage(con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path) -> int:
    # A column of the user's named fid must not be taken for the format's own.
    own_key = "citytwin_fid" if "fid" in map(str.lower, rows.columns) else "fid"
    return _write_layer(con, rows, path, "GPKG", {"FID": own_key})


def write_geojson(con: DuckDBPyConnection, rows: DuckDBPyRelation, path: Path) -> int:
    # With RFC7946, GDAL converts to longitude and latitude. Eight decimals are a millimetre.
    return _write_layer(con, rows, path, "GeoJSON", {"RFC7946": "YES", "COORDINATE_PRECISION": "8"})


def other_layers(path: Path) -> list[str]:
    import pyogrio

    from warehouse.readers.layers import gdal_name

    with (
        reading(path, "a GeoPackage", "Delete it, or export to another name."),
        gdal_name(path) as file,
    ):
        return [name for name, _ in pyogrio.list_layers(file) if name != path.stem]


def _write_layer(
    con: DuckDBPyConnection,
    rows: DuckDBPyRelation,
    path: Path,
    driver: str,
    options: dict[str, str],
) -> int:
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    rows = _with_geometry(con, rows.select("*"))
    columns = zip(rows.columns, map(str, rows.types), strict=True)
    shapes = sorted((c for c in columns if is_geometry(c[1])), key=lambda c: c[0].lower() != "geom")
    name, kind = shapes[0] if shapes else (None, "")
    if name and driver == "GPKG":
        options = options | {"GEOMETRY_NAME": name}
    if name is None and driver == "GeoJSON":
        raise CitytwinError(f"{path.name} needs shapes. Select geom or building_id too.")
    shape = name and identifier(name)
    table = recast(
        rows, lambda c, k: f"ST_AsWKB({c})" if c == shape else simple(c, k)
    ).to_arrow_table()
    crs = parse_crs(_crs(con, rows, identifier(name), kind)) if name else PLAIN_METRES
    if crs == PLAIN_METRES and driver == "GeoJSON":
        raise CitytwinError(
            f"{path.name}: GeoJSON is in longitude and latitude, and these shapes are in local "
            "metres. Export to .gpkg."
        )
    try:
        with warnings.catch_warnings(), TemporaryDirectory() as folder:
            warnings.simplefilter("ignore")  # GDAL's remarks on field widths
            plain = Path(folder, f"layer{path.suffix}")  # pyogrio cuts a path at ! or ;
            pyogrio.write_arrow(
                table,
                plain,
                layer=path.stem,
                driver=driver,
                geometry_name=name,
                geometry_type=name and _geometry_type(table[name]),
                crs=name and crs.to_wkt(),
                layer_options=options,
                # Older versions of GDAL warn about the default, 1.4.
                dataset_options={"VERSION": "1.2"} if driver == "GPKG" else None,
            )
            shutil.move(plain, path)
    except (DataLayerError, DataSourceError) as error:
        raise OSError(str(error)) from error
    return len(table)


def _geometry_type(wkb: object) -> str:
    import shapely

    kinds = set(shapely.get_type_id(shapely.from_wkb(wkb)).tolist()) - {-1}
    return {
        (0,): "Point",
        (1,): "LineString",
        (3,): "Polygon",
        (6,): "MultiPolygon",
        (3, 6): "MultiPolygon",
    }.get(tuple(sorted(kinds)), "Unknown")


def _with_geometry(con: DuckDBPyConnection, rows: DuckDBPyRelation) -> DuckDBPyRelation:
    """Rows about buildings get their footprints, so that any such table can go on a map."""
    names = [name.lower() for name in rows.columns]
    if "building_id" not in names or any(is_geometry(str(kind)) for kind in rows.types):
        return rows
    con.register("without_shapes", rows)
    shape = "footprint" if "geom" in names else "geom"
    return con.sql(f"""
        SELECT numbered.* EXCLUDE (citytwin_row), buildings.geom AS {shape}
        FROM (SELECT *, row_number() OVER () AS citytwin_row FROM without_shapes) AS numbered
        LEFT JOIN buildings USING (building_id)
        ORDER BY citytwin_row
    """)


def _crs(con: DuckDBPyConnection, rows: DuckDBPyRelation, column: str, kind: str) -> str:
    """The warehouse's system, unless the query gave the column another."""
    own = re.fullmatch(r"GEOMETRY\('(.*)'\)", kind, re.DOTALL)
    if not own and column in OF_IFC_MODELS and _is_of_models(rows):
        return LOCAL
    if not own and "st_transform(" in rows.sql_query().lower() and _is_elsewhere(con, rows, column):
        raise CitytwinError(
            "The query transforms geometry, so its coordinate system is not known. Name it, as "
            "in ST_SetCRS(ST_Transform(...), 'EPSG:4326')."
        )
    return own[1] if own else stored_crs(con) or LOCAL


def _is_elsewhere(con: DuckDBPyConnection, rows: DuckDBPyRelation, column: str) -> bool:
    con.register("transformed", rows)
    return not scalar(
        con,
        f"""SELECT ST_Intersects_Extent(
            (SELECT ST_Extent_Agg({column}) FROM transformed), ST_Extent_Agg(geom)
        ) FROM buildings""",
    )


def _is_of_models(rows: DuckDBPyRelation) -> bool:
    """A user may call a building's outline `footprint` too."""
    names = {name.lower() for name in rows.columns}
    return "building_id" not in names and not names.isdisjoint(("space_id", "global_id", "model"))
