"""The map of the system: every build step in order, with the tables it reads and writes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    name: str  # the .sql file or the module with run(), under transforms/
    target: str | None  # None if it only serves other steps
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    optional: tuple[str, ...] = ()  # read too, but may be empty
    options: tuple[str, ...] = ()  # of build, which it heeds

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.reads + self.optional


OUTLINES = "buildings.geom"  # with the ids: no register changes these

# The kinds of file that fill each loaded table. The first is the one to ask for.
LOADED_FROM = {
    "buildings": ("buildings", "records", "units"),
    OUTLINES: ("buildings",),
    "solids": ("buildings",),
    "census": ("census",),
    "points": ("points",),
    "loaded_models": ("model",),
    "cad_models": ("cad",),
    "spaces": ("ifc",),  # with the other tables of IFC models
    "ifc_models": ("ifc",),
    "function_rows": ("functions",),
    "units": ("units",),
    "flood_depths": ("flood",),  # with flood_grids
}

STEPS = (
    Step("ground", None, ("points",), ("filtered_points",)),
    Step("buildings.footprint_measures", "floors", ("buildings",), ("footprint_measures",)),
    Step(
        "buildings.scan_heights",
        "floors",
        reads=(OUTLINES, "points", "filtered_points"),
        writes=("scan_heights",),
    ),
    Step("buildings.solid_measures", "floors", (OUTLINES, "solids"), ("solid_measures",)),
    Step(
        "buildings.building_census",
        "floors",
        reads=("buildings", "census", "footprint_measures"),
        writes=("building_census",),
    ),
    Step(
        "buildings.building_features",
        "floors",
        reads=("buildings", "footprint_measures"),
        optional=("scan_heights", "solid_measures", "building_census"),
        writes=("building_features",),
    ),
    Step(
        "buildings.floor_context",
        "floors",
        reads=("buildings", "footprint_measures", "building_features"),
        writes=("floor_context",),
    ),
    Step(
        "buildings.reviewed_floors",
        None,
        reads=("buildings", "building_features"),
        optional=("reviews",),
        writes=("reviewed_floors",),
    ),
    Step(
        "buildings.floor_predictions",
        "floors",
        reads=("buildings", "building_features", "floor_context"),
        optional=("floor_tuning", "loaded_models", "reviewed_floors"),
        writes=("floor_predictions", "floor_models"),
    ),
    Step(
        "buildings.floor_doubts",
        None,
        reads=("buildings", "building_features", "floor_predictions"),
        optional=("points",),
        writes=("floor_doubts",),
    ),
    Step(
        "checks.scan_cover",
        None,
        reads=(OUTLINES, "points", "filtered_points"),
        writes=("footprint_squares", "roof_pieces"),
    ),
    Step(
        "checks.footprint_cover",
        None,
        reads=(OUTLINES, "points", "footprint_squares"),
        writes=("footprint_cover",),
    ),
    Step("checks.loose_roofs", None, (OUTLINES, "points", "roof_pieces"), ("loose_roofs",)),
    Step(
        "checks.demolished_doubts",
        None,
        reads=("buildings", "points", "footprint_cover"),
        writes=("demolished_doubts",),
    ),
    Step(
        "checks.unregistered_doubts",  # which also reads known_flags, so that places keep their ids
        None,
        reads=(OUTLINES, "points", "loose_roofs"),
        writes=("unregistered_doubts",),
    ),
    Step(
        "checks.net_area_doubts",
        None,
        reads=("buildings", "building_features"),
        optional=("units", "footprint_cover"),
        writes=("net_area_doubts",),
    ),
    Step(
        "checks.model_links",
        None,
        reads=("buildings", "ifc_models", "building_features", "floor_predictions"),
        optional=("footprint_cover",),
        writes=("model_links",),
    ),
    Step(
        "checks.storey_doubts",
        None,
        reads=("buildings", "ifc_models", "model_links"),
        writes=("storey_doubts",),
    ),
    Step(
        "buildings.record_flags",  # which also keeps known_flags, its memory of earlier builds
        "floors",
        reads=("buildings", "building_features", "floor_predictions", "floor_doubts"),
        optional=(
            "reviews",
            "storey_doubts",
            "demolished_doubts",
            "unregistered_doubts",
            "net_area_doubts",
        ),
        writes=("record_flags", "corrections"),
    ),
    Step(
        "applications.building_floors",
        "floors",
        reads=("buildings", "building_features", "floor_predictions"),
        optional=("units", "reviewed_floors", "floor_doubts", "storey_doubts", "corrections"),
        writes=("building_floors",),
    ),
    Step(
        "applications.building_energy",
        "floors",
        reads=("buildings", "footprint_measures", "building_features", "building_floors"),
        optional=("solids", "solid_measures"),
        writes=("building_energy",),
    ),
    Step(
        "applications.building_population",
        "floors",
        reads=("buildings", "census", "building_census", "building_features", "building_floors"),
        optional=("units",),
        writes=("building_population", "census_population"),
    ),
    Step(
        "applications.building_flood",  # and the macro dry_floors(level), which needs no file
        "floors",
        reads=("buildings", "building_features", "building_floors"),
        optional=("flood_depths", "units", "building_population"),
        writes=("building_flood",),
    ),
    Step(
        "objects.object_shapes",
        "objects",
        reads=("points", "filtered_points"),
        optional=(OUTLINES,),
        writes=("object_shapes", "object_points"),
    ),
    Step(
        "objects.object_distances",
        "objects",
        reads=("points", "object_shapes", "object_points"),
        writes=("object_distances", "object_hierarchy", "object_comparison"),
        options=("threshold", "ceiling"),
    ),
    Step(
        "objects.objects",
        "objects",
        reads=("points", "object_shapes", "object_distances", "object_hierarchy"),
        writes=("objects", "object_groups"),
        options=("threshold",),
    ),
    Step(
        "objects.object_matches",
        "objects",
        reads=("points", "cad_models", "object_shapes", "object_points"),
        writes=("object_matches", "cad_groups"),
        options=("threshold",),
    ),
    Step("spaces.space_edges", "spaces", ("spaces",), ("space_edges", "space_contacts")),
    Step(
        "spaces.space_features",
        "spaces",
        reads=("spaces", "space_edges", "space_contacts"),
        writes=("space_features",),
    ),
    Step(
        "spaces.space_clusters",
        "spaces",
        reads=("spaces", "space_features"),
        writes=("space_clusters",),
        options=("paper", "each_model"),
    ),
    Step(
        "spaces.space_functions",
        "spaces",
        reads=("spaces",),
        optional=("function_rows",),
        writes=("space_functions",),
    ),
    Step(
        "spaces.space_cluster_profiles",
        "spaces",
        reads=("spaces", "space_features", "space_clusters", "space_functions"),
        writes=("space_cluster_profiles",),
    ),
    Step(
        "spaces.space_suggestions",
        "spaces",
        reads=("spaces", "space_edges", "space_features", "space_functions"),
        writes=("space_suggestions",),
    ),
    Step(
        "spaces.space_flags",
        "spaces",
        reads=("spaces", "space_edges", "space_contacts", "space_functions", "space_suggestions"),
        optional=("space_features",),
        writes=("space_flags",),
    ),
)
TARGETS = tuple(dict.fromkeys(step.target for step in STEPS if step.target))
WRITER = {table: step for step in STEPS for table in step.writes}


def leading_to(*last: Step) -> list[Step]:
    """These steps and all that they rest on, in order."""
    needed = set(last)
    for step in reversed(STEPS):
        if step in needed:
            needed |= {WRITER[table] for table in step.inputs if table in WRITER}
    return [step for step in STEPS if step in needed]


def steps_for(target: str | None) -> list[Step]:
    return leading_to(*(step for step in STEPS if target in (None, step.target)))
