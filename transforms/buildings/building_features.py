"""One row a building: its footprint, cadastral and LoD1 features side by side."""

import ibis
from ibis import _

from transforms.expressions import declared, store
from transforms.step import Build

MOST_UNITS_IN_A_HOUSE = 2
HEIGHTS = ("height_min", "height_p50", "height_p70", "height_max")


def run(build: Build) -> None:
    tables = map(declared, ("buildings", "footprint_measures", "scan_heights"))
    store(build.con, "building_features", building_features(*tables))


def building_features(
    buildings: ibis.Table, footprints: ibis.Table, scan: ibis.Table
) -> ibis.Table:
    cadastre = buildings.select(
        "building_id", "year", "use", "use_class", "units", "net_area", "extra_features"
    )
    return (
        cadastre.join(footprints, "building_id")
        .join(heights(buildings, scan), "building_id")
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
        .drop("x", "y", "in_row")
    )


def heights(buildings: ibis.Table, scan: ibis.Table) -> ibis.Table:
    """All from the points, or else all from columns: one building never mixes the two."""

    def above_ground(altitude: ibis.Column) -> ibis.Column:
        height = altitude - buildings.ground_z
        return (height > 0).ifelse(height, ibis.null())

    mapped = {
        "height_min": above_ground(buildings.roof_min_z),
        "height_p50": ibis.null("float64"),
        "height_p70": buildings.height,
        "height_max": buildings.height_max.coalesce(above_ground(buildings.roof_max_z)),
    }
    measured = scan.height_p70.notnull()
    return buildings.left_join(scan, "building_id").select(
        buildings.building_id,
        scan.point_count,
        scan.coverage,
        ground_z=scan.ground_z.coalesce(buildings.ground_z),
        height_source=ibis.cases(
            (measured & scan.by_shape, "unclassified points"),
            (measured, "points"),
            (ibis.coalesce(*mapped.values()).notnull(), "columns"),
        ),
        **{name: measured.ifelse(scan[name], mapped[name]) for name in HEIGHTS},
    )
