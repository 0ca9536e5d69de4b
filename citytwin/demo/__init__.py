"""`citytwin demo`: a synthetic town, loaded and built through the public interface."""

import shlex
from collections.abc import Callable
from pathlib import Path

from citytwin.demo import flood, office, pilot, planted
from citytwin.demo.registers import write_census, write_footprints, write_register, write_units
from citytwin.demo.scan import write_scan
from citytwin.demo.town import BLOCK, make_town
from citytwin.twin import Twin
from warehouse.errors import CitytwinError
from warehouse.messages import Progress, listed, no_progress

BLOCKS_ACROSS = 6
INPUTS = {
    "buildings": "footprints.gpkg",
    "points": "scan",
    "units": "units.csv",
    "census": "neighbourhoods.gpkg",
    "records": "register.csv",
    "flood": flood.FLOOD,
}
WAREHOUSE, TRUTH, NOTICE = "town.duckdb", "truth.csv", "SYNTHETIC.txt"
PILOT = (pilot.SCAN, pilot.MESHES, pilot.ATTRIBUTES, pilot.TRUTH)
ABOUT = """This town is synthetic: citytwin demo wrote it, and none of it describes a real place.
truth.csv has each building's true floors, and the errors planted in register.csv.
planted_flags.csv has the places where footprints, units, scan and model disagree, or only seem to.
parked_cars.csv has the true model, place and heading of each car in car_park.laz.
office_rooms.csv has the true function of each room in office.ifc, and the errors planted there.
"""


def write_town(
    folder: Path, blocks_across: int = BLOCKS_ACROSS, density: float = 6.0, tower: bool = False
) -> None:
    """Write the input files but the car park's. `density` is points a m²; 0 writes no scan.

    `tower` adds the office with its IFC model, and the cases in which the sources disagree.
    """
    names = (*INPUTS.values(), *PILOT, office.MODEL, office.TRUTH, planted.TRUTH, WAREHOUSE, TRUTH)
    taken = [name for name in names if (folder / name).exists()]
    if taken and not (folder / NOTICE).exists():
        raise CitytwinError(
            f"{folder} already holds {listed(taken)}. Name a new folder for the demo."
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / NOTICE).write_text(ABOUT)
    except OSError as error:
        raise CitytwinError(
            f"{folder} cannot be written ({error.strerror}). Name another folder."
        ) from error
    town = make_town(blocks_across)
    cases = planted.plant(town, office.raise_tower(town)) if tower else None
    if cases:
        office.write_office(folder, cases.tower)
        planted.write_truth(cases, folder / planted.TRUTH)
    write_footprints(town, folder / INPUTS["buildings"])
    write_units(town, folder / INPUTS["units"], cases.overfull if cases else ())
    write_census(town, folder / INPUTS["census"])
    write_register(town, folder / INPUTS["records"], folder / TRUTH, cases.tower if cases else None)
    if density:
        side, standing = blocks_across * BLOCK, cases.scanned(town) if cases else town
        write_scan(
            standing, folder / INPUTS["points"], side, max(round(side / 500), 2) | 1, density
        )


def run_demo(
    folder: Path, progress: Progress = no_progress, say: Callable[[object], None] = print
) -> None:
    progress("Writing a synthetic town", 0)
    write_town(folder, tower=True)
    pilot.write_pilot(folder)
    flood.write_flood(folder)
    say(f"Wrote a synthetic town to {folder}.")
    twin = Twin(folder / WAREHOUSE, progress)

    def quoted(*names: str) -> str:
        return shlex.join(str(folder / name) for name in names)

    database = quoted(WAREHOUSE)
    for kind, name in INPUTS.items():
        names = [name, pilot.SCAN] if kind == "points" else [name]
        say(f"\n$ citytwin load {database} {kind} {quoted(*names)}")
        say(twin.load(kind, [folder / name for name in names]))
    cad = f"{quoted(pilot.MESHES)} --attributes {quoted(pilot.ATTRIBUTES)}"
    say(f"\n$ citytwin load {database} cad {cad}")
    say(twin.load("cad", folder / pilot.MESHES, attributes=folder / pilot.ATTRIBUTES))
    say(f"\n$ citytwin load {database} ifc {quoted(office.MODEL)}")
    say(twin.load("ifc", folder / office.MODEL))
    say(f"\n$ citytwin build {database}")
    say(twin.build())
    flags = "SELECT building_id, kind, score, reason FROM record_flags ORDER BY score DESC LIMIT 25"
    cars = (
        "SELECT object_id, group_id, height, model, rmse, matched, heading "
        "FROM objects JOIN object_matches USING (object_id) ORDER BY rmse LIMIT 12"
    )
    rooms = (
        "SELECT name, score, reason FROM space_flags JOIN spaces USING (space_id) ORDER BY 2 DESC"
    )
    say(f"""
Try:
  citytwin dashboard {database}
  citytwin sql {database} "{flags}"
  citytwin sql {database} "SELECT predict_floors({{'height_p70': 21, 'area': 340}})"
  citytwin explain {database} 0999100000000001
  citytwin evaluate {database} floors
  citytwin export {database} floor_predictions {quoted("floors.gpkg")}
  citytwin sql {database} "FROM dry_floors(12.0) WHERE no_dry_floor LIMIT 10"
  citytwin build {database} objects --threshold 0.1
  citytwin sql {database} "{cars}"
  citytwin export {database} objects {quoted("objects.laz")}
  citytwin export {database} object_matches {quoted("cars.glb")}
  citytwin sql {database} "{rooms}"
  citytwin evaluate {database} spaces
  citytwin export {database} spaces {quoted("office_checked.ifc")}
  citytwin status {database}""")
