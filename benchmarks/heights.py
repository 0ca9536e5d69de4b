"""From LAZ files to building heights, beside each peer. Run it on an idle machine."""

import shutil
from pathlib import Path

import citytwin
from benchmarks import inputs, ours, peer_pdal, peers
from benchmarks.agreement import agreement
from benchmarks.timing import measure, show

ALL_GROUND = {"ground_z": 0.05, "height_p70": 0.05}
SHARED_GROUND = {"ground_z": 0.3, "height_p70": 0.3}  # see peer_pdal


def compare(label: str, folder: Path) -> None:
    ours.linked_heights(folder)  # compiles the kernels, as a user's first build does once
    twin = citytwin.open(folder / "twin.duckdb")
    linked_answers, points = twin.sql("FROM scan_heights"), twin.status().loaded["points"][1]
    print(f"{label}: {points / 1e6:.1f} M points")
    decoding = measure(peers.decode_only, folder)
    show("decoding alone", decoding)
    show("citytwin, linked", measure(ours.linked_heights, folder), decoding, "that")
    mine = measure(ours.heights, folder)
    if not linked_answers.equals(twin.sql("FROM scan_heights")):
        raise SystemExit(f"{folder}: linked and stored points give different heights.")
    size = twin.path.stat().st_size / points
    show("citytwin, stored", mine, decoding, f"decoding; {size:.1f} bytes a point")

    def beside(name: str, job: object, repeats: int, tolerances: dict[str, float]) -> None:
        timing = measure(job, folder, repeats)
        show(name, timing, mine, f"stored; {agreement(folder, 'scan_heights', tolerances)}")

    beside("laspy + GeoPandas", peers.heights, 3, ALL_GROUND)
    if shutil.which("pdal"):
        beside("PDAL", peer_pdal.heights, 1, SHARED_GROUND)
    else:
        print("  PDAL is absent.")


def main() -> None:
    compare("Synthetic town, LAS 1.4", inputs.town(18, 9.7))
    if inputs.samples():
        compare("Amsterdam 28 times, LAS 1.2", inputs.amsterdam(28, with_scan=True))


if __name__ == "__main__":
    main()
