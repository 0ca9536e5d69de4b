"""A building's standard columns, from the attributes by which its publisher states them."""

from typing import Any

import numpy as np

from warehouse.readers.city_geometry import HEIGHTS, measure_blocks
from warehouse.readers.city_model import Building, Values, plausible
from warehouse.readers.rows import name_key

ROOF_LEVELS = dict(zip(HEIGHTS, ("70p", "min", "50p", "max"), strict=True))  # in 3DBAG's names
# 3DBAG's words, and the codes of SIG3D and ALKIS. Their mixed and other roofs stay unknown.
SLANTED = ["slanted", "gabled", "hipped", 2100, 2200, *range(1010, 1130, 10)]
ROOF_SHAPES = {str(kind): "slanted" for kind in (*SLANTED, *range(3100, 4100, 100))}
ROOF_SHAPES |= dict.fromkeys(("horizontal", "single horizontal", "flat", "1000"), "flat")
ROOF_SHAPES["multiple horizontal"] = "stepped"
PLACEHOLDER_HEIGHT = 3  # of PLATEAU's solid for a building that was not measured


def record_of(building: Building, parts: list[dict[int, np.ndarray]], is_japanese: bool) -> Values:
    """The standard columns, then the attributes. An attribute of the same name fills gaps."""
    own = building.attributes

    def first(*names: str) -> Any:
        return next((own[name] for name in names if own.get(name) not in (None, "", [])), None)

    use = first("gebruiksdoel", "function", "usage")
    ground = plausible(first("b3_h_maaiveld", "h_maaiveld"))
    roof_type = str(first("b3_dak_type", "dak_type", "roofType")).lower()
    stated = {
        "ground_z": ground,
        "roof_shape": ROOF_SHAPES.get(roof_type),
        "year": first("oorspronkelijkbouwjaar", "oorspronkelijkBouwjaar", "yearOfConstruction"),
        "floors": own.get("storeysAboveGround"),
        "use": ",".join(map(str, use)) if isinstance(use, list) else use,
    }
    for name, suffix in ROOF_LEVELS.items():
        roof = plausible(first(f"b3_h_dak_{suffix}", f"h_dak_{suffix}"))
        stated[name] = None if roof is None or ground is None else round(roof - ground, 3)
    if (top := plausible(own.get("measuredHeight")) or 0) > 0 and stated["height_max"] is None:
        stated["height_max"] = top
    measured = measure_blocks(building, parts) if stated["height"] is None else {}
    is_plateau = is_japanese or "lod1HeightType" in own or own.get("measuredHeight") == -9999
    if is_plateau and top <= 0 and abs(measured.get("height", 0) - PLACEHOLDER_HEIGHT) < 0.005:
        measured = {"ground_z": measured["ground_z"]}
    if own.get("exported_by") == "citytwin":  # its blocks show one height, and these are all four
        names = {name: name for name in ("ground_z", *HEIGHTS)} | {"height": "height_p70"}
        stated |= {name: plausible(own.get(attribute)) for name, attribute in names.items()}
        measured = {}
    record: Values = {"id": building.id} | measured
    for name, value in own.items():
        key = name_key(name)
        if key == "id":  # unlike the object's own id, it need not be unique
            record["id_attribute"] = value
        elif key in measured:  # it may be an altitude, or in feet
            record[f"{key}_attribute"] = value
        elif key not in stated and key != "address":
            record[name] = value
        elif value is not None:
            record[key] = value
    return record | {name: value for name, value in stated.items() if value is not None}
