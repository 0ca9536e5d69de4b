"""Each job beside its peer in one run, with a check that they agree. Run it on an idle machine."""

from pathlib import Path

import pandas as pd

import citytwin
from benchmarks import inputs, ours, peers
from benchmarks.timing import measure


def compare_heights(label: str, folder: Path) -> None:
    ours.heights(folder)  # compiles the kernels, as a user's first build does once
    twin = citytwin.open(folder / "twin.duckdb")
    linked = measure(ours.linked_heights, folder)
    linked_answers = twin.sql("FROM scan_heights")
    mine, peer = measure(ours.heights, folder), measure(peers.heights, folder)
    if not linked_answers.equals(twin.sql("FROM scan_heights")):
        raise SystemExit(f"{folder}: linked and stored points give different heights.")
    decoding = measure(peers.decode_only, folder)
    points = twin.status().loaded["points"][1]
    agreement = _agreement(folder, "scan_heights", {"ground_z": 0.05, "height_p70": 0.05})
    print(f"LAZ to heights, {points / 1e6:.1f} M points, {label}")
    print(f"  citytwin, storing the points {mine}")
    print(f"  laspy + GeoPandas            {peer}  {peer.seconds / mine.seconds:.1f}x ours")
    print(f"  decoding alone               {decoding}")
    print(f"  citytwin, linking the files  {linked}  {linked.seconds / decoding.seconds:.2f}x that")
    size = (folder / "twin.duckdb").stat().st_size / points
    print(f"  {size:.1f} bytes a stored point; {agreement}; linked answers are equal")


def compare_footprints(label: str, folder: Path) -> None:
    loading = measure(ours.load_footprints, folder)
    mine, peer = measure(ours.footprint_features, folder), measure(peers.footprint_features, folder)
    exact = dict.fromkeys(("vertex_count", "neighbour_count", "adjacent_count"), 0)
    agreement = _agreement(folder, "footprint_measures", exact | {"area": 1e-3, "perimeter": 1e-3})
    print(f"Footprint features, {label}")
    print(f"  citytwin                     {mine}")
    print(f"  GeoPandas + SciPy            {peer}  {peer.seconds / mine.seconds:.1f}x ours")
    print(f"  citytwin's load, beforehand  {loading}")
    print(f"  {agreement}")


def _agreement(folder: Path, table: str, tolerances: dict[str, float]) -> str:
    mine = citytwin.open(folder / "twin.duckdb").sql(f"FROM {table}").set_index("building_id")
    peer = pd.read_parquet(folder / "peer.parquet")[list(tolerances)].dropna()
    gaps = (mine.reindex(peer.index)[peer.columns].astype(float) - peer).abs()
    share = (gaps <= pd.Series(tolerances)).all(axis=1).mean()
    if share < 0.9:
        raise SystemExit(f"{folder}: only {share:.1%} of the answers agree.")
    return f"{share:.2%} of {len(peer):,} buildings agree"


def main() -> None:
    compare_heights("synthetic town, LAS 1.4", inputs.town(18, 9.7))
    compare_footprints("synthetic town", inputs.town(109, 0))
    if inputs.samples():
        compare_heights("Amsterdam 28 times, LAS 1.2", inputs.amsterdam(28, with_scan=True))
        compare_footprints("Amsterdam 135 times", inputs.amsterdam(135, with_scan=False))
    else:
        print("Set CITYTWIN_SAMPLES to time the real samples too.")


if __name__ == "__main__":
    main()
