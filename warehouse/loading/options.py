"""What a load is told, and what it tells back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from pyproj import CRS

from warehouse.crs import parse_crs
from warehouse.errors import CitytwinError
from warehouse.messages import listed

METRES_IN = {"m": 1.0, "cm": 0.01, "ft": 0.3048}
MESH_UNITS = {"mm": 0.001, "cm": 0.01, "in": 0.0254, "ft": 0.3048, "m": 1.0}


@dataclass(frozen=True)
class LoadOptions:
    crs: CRS | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)
    features: Sequence[str] = ()
    residential: Sequence[str] = ()
    scan_date: date | None = None
    layer: str | None = None
    height_unit: float | None = None  # metres in one unit
    scale: float | None = None  # metres in one unit of a mesh
    up: str | None = None
    attributes: Path | None = None
    building: str | None = None  # that IFC models are of
    link: bool = False  # whether points stay in their files


def parse_options(
    crs: str | int | None,
    mapping: Mapping[str, str] | None,
    features: str | Sequence[str],
    homes: str | Sequence[str | int],
    flown: str | date | None,
    layer: str | None,
    height_unit: str | None,
    scale: float | str | None,
    up: str | None,
    attributes: str | Path | None,
    building: str | int | None,
    link: bool,
) -> LoadOptions:
    if height_unit not in (None, *METRES_IN):
        raise CitytwinError(f"--height-unit is m, cm or ft, not {height_unit}.")
    if not isinstance(mapping, Mapping | None):
        raise CitytwinError('map takes a dictionary, as in map={"floors": "storeys"}.')
    try:
        scan_date = date.fromisoformat(flown) if isinstance(flown, str) else flown
    except ValueError:
        raise CitytwinError(f"--date {flown} is unclear. Write it as 2021-03-01.") from None
    return LoadOptions(
        crs=parse_crs(str(crs)) if crs else None,
        mapping={role.strip().lower(): name or "" for role, name in (mapping or {}).items()},
        features=[features] if isinstance(features, str) else features,
        residential=homes.split(",") if isinstance(homes, str) else [str(home) for home in homes],
        scan_date=scan_date,
        layer=layer,
        height_unit=METRES_IN.get(height_unit or ""),
        scale=parse_scale(scale, "--scale"),
        up=parse_up(up, "--up"),
        attributes=Path(attributes).expanduser() if attributes else None,
        building=None if building is None else str(building).strip() or None,
        link=link,
    )


def parse_scale(value: float | str | None, what: str) -> float | None:
    if value is None:
        return None
    text = str(value).strip().lower()
    try:
        scale = MESH_UNITS.get(text) or float(text.replace(",", "."))
    except ValueError:
        scale = math.nan
    if not 0 < scale < math.inf:
        raise CitytwinError(
            f"{what} is '{value}'. Give the metres in one unit, such as 0.01, or one of "
            f"{listed(MESH_UNITS)}."
        )
    return scale


def parse_up(value: str | None, what: str) -> str | None:
    axis = value and value.strip().lower()
    if axis not in (None, "x", "y", "z"):
        raise CitytwinError(f"{what} is '{value}'. Name the axis that points up: x, y or z.")
    return axis


@dataclass
class Source:
    """A row of `sources`, filled in as its file is loaded."""

    source_id: int
    kind: str
    path: Path
    height_unit: float | None = None
    layer: str | None = None
    row_count: int = 0
    rejected_count: int = 0
    crs: str | None = None
    mapping: dict[str, str] = field(default_factory=dict)
    checksum: str | None = None
    scan_date: date | None = None
    ground_count: int | None = None
    xmin: float | None = None
    ymin: float | None = None
    xmax: float | None = None
    ymax: float | None = None
    notes: list[str] = field(default_factory=list)
