"""Which column plays which role."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from warehouse.errors import CitytwinError
from warehouse.messages import listed
from warehouse.readers.rows import name_key

# After the role's own name: those of BAG, BD TOPO (shapefile, then GeoPackage) and CityGML.
STANDARD_NAMES = {
    "id": ("building_id", "identificatie", "pandidentificatie", "cleabs", "gml_id"),
    "address": (),
    "year": ("bouwjaar", "oorspronkelijkbouwjaar", "date_app", "date_d_apparition",
             "yearofconstruction"),
    "use": ("gebruiksdoel", "usage1", "usage_1", "function", "usage"),
    "second_use": ("usage2", "usage_2"),
    "units": ("aantal_verblijfsobjecten", "nb_logts", "nombre_de_logements"),
    "net_area": (),
    "floors": ("nb_etages", "nombre_d_etages", "storeysaboveground"),
    "height": ("hauteur",),
    "height_max": ("measuredheight",),
    "ground_z": ("z_min_sol", "altitude_minimale_sol"),
    "roof_min_z": ("z_min_toit", "altitude_minimale_toit"),
    "roof_max_z": ("z_max_toit", "altitude_maximale_toit"),
}  # fmt: skip
ROLES = {"buildings": tuple(STANDARD_NAMES), "records": ("id", "floors", "year", "address")}


def names_for(role: str, mapping: Mapping[str, str]) -> tuple[str, ...]:
    """The column names that can play this role, best first. `--map role=` leaves none."""
    if role in mapping:
        return (name_key(mapping[role]),) if mapping[role] else ()
    return (role, *STANDARD_NAMES[role])


def choose_columns(
    path: Path, kind: str, columns: Sequence[str], mapping: Mapping[str, str]
) -> dict[str, str]:
    """Role to column: as mapped, else by name among the columns not mapped to another role."""
    mapped = {
        role: find_column(path, columns, name, f"--map {role}={name}")
        for role, name in mapping.items()
        if name
    }
    free = {name_key(column): column for column in columns if column not in mapped.values()}
    chosen = {}
    for role in ROLES[kind]:
        named = (free[name] for name in names_for(role, mapping) if name in free)
        if column := mapped.get(role) or next(named, None):
            chosen[role] = column
            if role not in mapped and name_key(f"{column} (2)") in free:
                raise CitytwinError(
                    f"{path} has two columns named {column}. Choose with --map {role}={column} "
                    f'or --map "{role}={column} (2)".'
                )
    return chosen


def find_column(path: Path, columns: Sequence[str], name: str, option: str) -> str:
    for column in columns:
        if name_key(column) == name_key(name):
            return column
    raise CitytwinError(
        f"{path} has no column {name}, which {option} names. Its columns: {listed(columns)}."
    )
