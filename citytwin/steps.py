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
    Step(
        "buildings.building_features",
        "floors",
        reads=("buildings", "footprint_measures"),
        optional=("scan_heights",),
        writes=("building_features",),
    ),
)
TARGETS = tuple(dict.fromkeys(step.target for step in STEPS))
