"""Which column plays which role."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from warehouse.errors import CitytwinError
from warehouse.messages import listed
from warehouse.readers.rows import name_key

# For each role, the names that need no --map, after the role's own: those of BAG, BD TOPO
# (shapefile, then GeoPackage), CityGML and CBS.
BUILDINGS = {
    "id": "building_id pandidentificatie identificatie cleabs id gml_id",  # id may be a serial
    "address": "",
    "year": "bouwjaar oorspronkelijkbouwjaar oorspronkelijk_bouwjaar date_app date_d_apparition "
    "yearofconstruction",
    "use": "gebruiksdoel usage1 usage_1 function usage",
    "second_use": "usage2 usage_2",
    "units": "aantal_verblijfsobjecten nb_logts nombre_de_logements",
    "net_area": "",
    "floors": "nb_etages nombre_d_etages storeysaboveground",
    "height": "hauteur",
    "height_min": "",
    "height_p50": "",
    "height_max": "measuredheight",
    "height_year": "b3_pw_datum pw_datum",
    "ground_z": "z_min_sol altitude_minimale_sol",
    "roof_min_z": "z_min_toit altitude_minimale_toit",
    "roof_max_z": "z_max_toit altitude_maximale_toit",
    "roof_shape": "",
}
ROLES = {
    "buildings": BUILDINGS,
    "records": {role: BUILDINGS[role] for role in ("id", "floors", "year", "address")},
    "units": {
        "building_id": "pandidentificatie pand_id",
        "id": "unit_id identificatie",
        "use": "gebruiksdoel",
        "net_area": "oppervlakte",
    },
    "census": {
        "id": "census_id buurtcode bu_code gwb_code_10 id code",
        "population": "aantal_inwoners aant_inw a_inw",
        "population_density": "bevolkingsdichtheid_inwoners_per_km2 bev_dichth bev_dich",
        "multi_household": "percentage_meergezinswoning p_mgezw",
        "cafes": "cafe_gemiddeld_aantal_binnen_1_km av1_cafe",
    },
    "functions": {
        "model": "",
        "global_id": "globalid guid",
        "long_name": "longname",
        "function": "",
    },
    "flood": {"depth": "water_depth waterdepth max_depth depth_m waterdiepte diepte"},
    "cad": {"model": "file filename file_name mesh name"}
    | dict.fromkeys(("brand", "class", "scale", "up"), ""),
}


def names_for(role: str, mapping: Mapping[str, str], kind: str = "buildings") -> tuple[str, ...]:
    """The column names that can play this role, best first. `--map role=` leaves none."""
    if role in mapping:
        return (name_key(mapping[role]),) if mapping[role] else ()
    standard = tuple(ROLES[kind][role].split())
    return standard if role in standard else (role, *standard)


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
        named = (free[name] for name in names_for(role, mapping, kind) if name in free)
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
