"""One row a building: its cadastral, footprint, LoD1, LoD2 and census features side by side."""

import ibis
from ibis import _

from transforms.buildings.scan_units import check_scan_unit
from transforms.expressions import declared, store
from transforms.step import Build

MOST_UNITS_IN_A_HOUSE = 2
HEIGHTS = ("height_min", "height_p50", "height_p70", "height_max")
INPUTS = ("buildings", "footprint_measures", "scan_heights", "solid_measures", "building_census")


def run(build: Build) -> None:
    check_scan_unit(build.con)
    store(build.con, "building_features", building_features(*map(declared, INPUTS)))


def building_features(
    buildings: ibis.Table,
    footprints: ibis.Table,
    scan: ibis.Table,
    solid: ibis.Table,
    census: ibis.Table,
) -> ibis.Table:
    cadastre = buildings.select(
        "building_id", "year", "use", "use_class", "units", "net_area", "extra_features"
    )
    return (
        cadastre.join(footprints, "building_id")
        .join(third_dimension(buildings, scan, solid), "building_id")
        .left_join(census, "building_id")
        .mutate(
            building_type=ibis.cases(
                (_.units > MOST_UNITS_IN_A_HOUSE, "apartments"),
                (_.adjacent_count == 0, "detached"),
                ((_.adjacent_count == 1) & ~_.in_row, "semi-detached"),
                else_="terraced",
            ),
            roof_area_lod1=_.height_p70.notnull().ifelse(_.area, ibis.null()),
            wall_area_lod1=_.perimeter * _.height_p70,
            volume_lod1=_.area * _.height_p70,
        )
        .drop("x", "y", "in_row", "building_id_right")
    )


def third_dimension(buildings: ibis.Table, scan: ibis.Table, solid: ibis.Table) -> ibis.Table:
    """All of a building's heights come from one source, so that they are above one ground."""

    def above_ground(altitude: ibis.Column) -> ibis.Column:
        height = altitude - buildings.given_ground_z
        return (height > 0).ifelse(height, ibis.null())

    mapped = {
        "height_min": buildings.given_height_min.coalesce(above_ground(buildings.given_roof_min_z)),
        "height_p50": buildings.given_height_p50,
        "height_p70": buildings.given_height,
        "height_max": buildings.given_height_max.coalesce(above_ground(buildings.given_roof_max_z)),
    }
    by_points = scan.height_p70.notnull()
    # A publisher's typical height was measured on points, which a model only approximates.
    by_model = buildings.given_height.isnull() & solid.height_p70.notnull()

    def best(name: str, column: ibis.Value) -> ibis.Value:
        return ibis.cases((by_points, scan[name]), (by_model, solid[name]), else_=column)

    joined = buildings.left_join(scan, "building_id").left_join(
        solid, buildings.building_id == solid.building_id, rname="{name}_solid"
    )
    return joined.select(
        buildings.building_id,
        scan.point_count,
        scan.coverage,
        solid.roof_area_lod2,
        solid.wall_area_lod2,
        solid.volume_lod2,
        roof_shape=ibis.coalesce(solid.roof_shape, buildings.given_roof_shape, scan.roof_shape),
        ridge_minus_eave=solid.ridge_minus_eave.coalesce(scan.ridge_minus_eave),
        ground_z=best("ground_z", buildings.given_ground_z.coalesce(scan.ground_z)),
        height_source=ibis.cases(
            (by_points & scan.by_shape, "unclassified points"),
            (by_points, "points"),
            (by_model, "model"),
            (ibis.coalesce(*mapped.values()).notnull(), "columns"),
        ),
        **{name: best(name, mapped[name]) for name in HEIGHTS},
    )
