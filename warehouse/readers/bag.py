"""The buildings and units of a BAG 2.0 extract, as rows."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from pyproj import CRS

from warehouse.errors import reading
from warehouse.messages import counted
from warehouse.readers.bag_extract import Extract
from warehouse.readers.city_model import Building, Values
from warehouse.readers.city_rows import building_rows, table_of
from warehouse.readers.gml import Links, faces_of, find_polygons
from warehouse.readers.rows import Rows
from warehouse.readers.xml_stream import local

UNKNOWN_AREA = 999_999
REMEDY = "Download a BAG 2.0 extract from Kadaster again."


def read_bag_buildings(path: Path) -> Rows:
    extract = Extract(path, "Pand")
    with reading(path, "a BAG extract", REMEDY):
        buildings = (_building(*each) for each in extract.existing())
        rows = building_rows(buildings, CRS.from_epsg(28992), north_first=False)
    rows.numbers, rows.notes = np.array(extract.numbers, np.int64), extract.notes()
    rows.solids = rows.surfaces = None
    if not len(rows.numbers):
        rows.table = table_of([{"id": None}]).slice(0, 0)
    return rows


def read_bag_units(path: Path) -> Rows:
    """A row for each unit in each of its buildings, numbered in that order."""
    extract = Extract(path, "Verblijfsobject")
    records: list[Values] = []
    problems, shared = {}, 0
    with reading(path, "a BAG extract", REMEDY):
        for _, fields in extract.existing():
            buildings = dict.fromkeys(fields.pop("PandRef", "").split(","))
            area = fields.get("oppervlakte")
            # Divided, the placeholder would pass for an area.
            is_known = isinstance(area, int | float) and area != UNKNOWN_AREA
            shared += len(buildings) > 1
            for building in buildings:
                if not building:
                    problems[len(records)] = "a unit that names no building"
                standard = {
                    "id": fields.get("identificatie"),
                    "building_id": building or None,
                    "use": fields.get("gebruiksdoel"),
                    "net_area": fields["oppervlakte"] / len(buildings) if is_known else None,
                }
                records.append(standard | fields)
        table = table_of(records or [dict.fromkeys(("id", "building_id"))]).slice(0, len(records))
    rows = Rows(table, np.arange(1, len(records) + 1), notes=extract.notes(), problems=problems)
    if shared:
        rows.notes.append(f"Divided the area of {counted(shared, 'unit')} among several buildings.")
    return rows


def _building(element: Element, fields: Values) -> Building:
    building = Building(fields.get("identificatie"), fields)
    with building.checked():
        for child in element:
            if local(child.tag) == "geometrie" and (
                faces := faces_of(find_polygons(child, Links(), dimension=2), {})
            ):
                building.parts.append({0: faces})
    return building
