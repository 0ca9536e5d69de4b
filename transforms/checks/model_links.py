"""One row an IFC model: the building that it shows, and the floors by each source."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from pyproj import Transformer

from transforms.step import Build
from warehouse.crs import LOCAL, parse_crs
from warehouse.loading.ids import id_keys
from warehouse.messages import counted, listed
from warehouse.schema import replace_table, stored_crs
from warehouse.sql import lent, sql_file

MOST_NAMED = 5  # unlinked models that build names


def run(build: Build) -> None:
    con = build.con
    links, floors = (sql_file(__package__, n) for n in ("model_buildings", "model_floors"))
    with lent(con, "model_places", _places(build)):
        replace_table(con, "model_links", f"WITH links AS ({links}) FROM ({floors})")
    unlinked = con.execute("""
        SELECT problem, list(model ORDER BY model) FROM model_links WHERE problem IS NOT NULL
        GROUP BY problem ORDER BY problem
    """).fetchall()
    for problem, models in unlinked:
        names = listed(models) if len(models) <= MOST_NAMED else counted(len(models), "model")
        build.notes.append(f"No building for {names}: {problem}.")
    if unlinked:
        build.notes.append("To link a model, load it again with --building ID.")


def _places(build: Build) -> pa.Table:
    """Each model's id_key, and its outline or else its site in the warehouse's system."""
    models = build.con.sql("""
        SELECT
            model, building_id, coalesce(crs, 'EPSG:4326') AS crs,
            ST_AsWKB(coalesce(outline, if(site_is_trusted, ST_Point(longitude, latitude), NULL)))
                AS wkb
        FROM ifc_models
    """).to_arrow_table()
    shapes, systems = shapely.from_wkb(models["wkb"].to_numpy()), models["crs"].to_numpy()
    target = stored_crs(build.con) or LOCAL
    placed = np.full(len(shapes), None)
    for system in set(systems[~shapely.is_missing(shapes)]) if target != LOCAL else ():
        move = Transformer.from_crs(system, parse_crs(target), always_xy=True).transform
        which = systems == system
        placed[which] = shapely.transform(shapes[which], move, interleaved=False)
    placed[~np.isfinite(shapely.bounds(placed)).all(axis=1)] = None  # the far side of the earth
    keys = id_keys(pc.utf8_trim_whitespace(models["building_id"].combine_chunks()))
    wkb = pa.array(shapely.to_wkb(placed), pa.binary())
    return pa.table({"model": models["model"], "id_key": keys, "wkb": wkb})
