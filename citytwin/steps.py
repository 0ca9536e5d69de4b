"""The map of the system: every build step in order, with the tables it reads and writes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    name: str  # the .sql file or the module with run(), under transforms/
    target: str
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    optional: tuple[str, ...] = ()  # read too, but may be empty


STEPS = (
    Step("buildings.footprint_measures", "floors", ("buildings",), ("footprint_measures",)),
    Step("buildings.scan_heights", "floors", ("buildings", "points"), ("scan_heights",)),
    Step("buildings.solid_measures", "floors", ("buildings", "solids"), ("solid_measures",)),
    Step(
        "buildings.building_census",
        "floors",
        ("buildings", "census", "footprint_measures"),
        ("building_census",),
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
        "buildings.floor_predictions",
        "floors",
        reads=("buildings", "building_features", "floor_context"),
        optional=("floor_tuning", "loaded_models"),
        writes=("floor_predictions", "floor_models"),
    ),
    Step(
        "buildings.record_flags",
        "floors",
        reads=("buildings", "sources", "building_features", "floor_predictions"),
        writes=("record_flags",),
    ),
)
TARGETS = tuple(dict.fromkeys(step.target for step in STEPS))
