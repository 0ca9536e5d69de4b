"""Every building, read once into memory, so that no click has to scan the warehouse."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely
from pyproj import Transformer

from citytwin.browse.colourings import COLOURINGS, Colouring, Scale
from citytwin.browse.state import filled_tables, reading
from citytwin.twin import Twin
from warehouse.crs import LOCAL
from warehouse.loading.ids import id_keys
from warehouse.schema import stored_crs
from warehouse.sql import identifier

METRES_A_DEGREE = 111_320
BUILDINGS = """
    SELECT
        building_id, id_key, address, buildings.year, buildings.use, buildings.use_class,
        floor_predictions.* EXCLUDE (building_id),
        x, y, footprint_measures.area, ground_z,
        coalesce(height_p70, height_max, height_min) AS height,
        lower(concat_ws(' ', strip_accents(address), address, building_id)) AS words,
        ST_AsWKB(geom) AS wkb
    FROM buildings
    JOIN floor_predictions USING (building_id)
    JOIN footprint_measures USING (building_id)
    JOIN building_features USING (building_id)
    WHERE geom IS NOT NULL
"""


@dataclass(frozen=True)
class Filters:
    floors: tuple[int, int] | None = None
    uses: tuple[str, ...] = ()  # of use_class, or "unknown"
    most_confidence: float = 1.0
    only_disagreeing: bool = False


@dataclass(frozen=True, eq=False)
class City:
    rows: pd.DataFrame  # a row a predicted building, with a column for each scale, by its title
    colourings: tuple[Colouring, ...]
    transformer: Transformer | None  # None for plain metres, which have no place on earth
    origin: tuple[float, float]

    @cached_property
    def is_learned(self) -> bool:
        """Whether the floors come from a trained model, and not from a height rule."""
        return any("boosting" in method for method in self.rows["method"].unique())

    def values(self, scale: Scale) -> np.ndarray:
        return self.rows[f"_{scale.title}"].to_numpy()

    def degrees(self, xy: np.ndarray) -> np.ndarray:
        """Longitudes and latitudes, to a centimetre. Plain metres are put on the equator."""
        if self.transformer is None:
            return ((xy - self.origin) / METRES_A_DEGREE).round(7)
        return np.column_stack(self.transformer.transform(*xy.T)).round(7)

    def building(self, building_id: str) -> pd.Series | None:
        """By any spelling of its id, with its footprint as `geom`."""
        key = id_keys(pa.array([building_id.strip()]))[0].as_py()
        found = np.flatnonzero(self.rows["id_key"] == key)
        if not len(found):
            return None
        row = self.rows.iloc[found[0]].copy()
        row["geom"] = shapely.from_wkb(row["wkb"])
        return row

    def search(self, words: str, most: int = 20) -> pd.DataFrame:
        """The building with that id, or those whose id and address hold every word."""
        if (exact := self.building(words)) is not None:
            return self.rows.loc[[exact.name]]
        texts = self.rows["words"]
        for word in words.lower().replace(",", " ").split()[:10]:
            # A house number is a word of its own: 12 would be found in many ids.
            whole = word.isdigit() and len(word) < 5
            texts = texts[texts.str.contains(rf"\b{word}(?:\D|$)" if whole else word, regex=whole)]
        return self.rows.loc[texts.str.len().nsmallest(most).index]

    def passing(self, filters: Filters) -> np.ndarray:
        rows, keep = self.rows, np.ones(len(self.rows), dtype=bool)
        if filters.floors:
            keep &= rows["floors"].between(*filters.floors).to_numpy()
        if filters.uses:
            keep &= rows["use_class"].fillna("unknown").isin(filters.uses).to_numpy()
        if filters.most_confidence < 1:
            keep &= (rows["confidence"] <= filters.most_confidence).to_numpy()
        if filters.only_disagreeing:
            keep &= ((rows["recorded_floors"] - rows["floors"]).abs() > 0).to_numpy()
        return keep

    def nearest(self, place: Any, count: int) -> np.ndarray:
        """Positions of the buildings in the smallest square around a place that holds `count`."""
        x, y = place
        away = np.maximum(abs(self.rows["x"].to_numpy() - x), abs(self.rows["y"].to_numpy() - y))
        return np.sort(np.argpartition(away, min(count, len(away)) - 1)[:count])


def read_city(twin: Twin) -> City:
    filled = filled_tables(twin)
    colourings = tuple(each for each in COLOURINGS if each.table in filled)
    values: dict[str, dict[str, str]] = {}
    for each in colourings:
        for scale in (each.scale, each.for_areas):
            column = f"({scale.value})::DOUBLE AS {identifier('_' + scale.title)}"
            values.setdefault(each.table, {})[scale.title] = column
    joins = "".join(
        f" LEFT JOIN (SELECT building_id, {', '.join(columns.values())} FROM {table})"
        " USING (building_id)"
        for table, columns in values.items()
    )
    with reading(twin) as con:
        table = con.sql(f"FROM ({BUILDINGS}) {joins}").execute().to_arrow_table()
        crs = stored_crs(con) or LOCAL
    # In one piece, or taking a few rows would copy whole columns.
    rows = table.combine_chunks().to_pandas(
        types_mapper={pa.binary(): pd.ArrowDtype(pa.binary())}.get
    )
    transformer = None if crs == LOCAL else Transformer.from_crs(crs, 4326, always_xy=True)
    return City(rows, colourings, transformer, (rows["x"].mean(), rows["y"].mean()))


def title_of(building: pd.Series) -> str:
    return building["address"] if known(building["address"]) else building["building_id"]


def known(value: object) -> bool:
    return bool(pd.notna(value))


def whole(value: float | None) -> str:
    return f"{value:.0f}" if known(value) else "none"
