"""Area, perimeter, vertices, neighbours and adjacency of footprints, beside each peer."""

from importlib.util import find_spec
from pathlib import Path

from benchmarks import inputs, ours, peer_postgis, peer_sedona, peers
from benchmarks.agreement import agreement
from benchmarks.timing import Timing, measure, show

COUNTS = ("vertex_count", "neighbour_count", "adjacent_count")
TOLERANCES = dict.fromkeys(COUNTS, 0) | {"area": 1e-3, "perimeter": 1e-3}


def compare(label: str, folder: Path) -> None:
    print(label)
    show("citytwin's load, beforehand", measure(ours.load_footprints, folder, 1))
    mine = measure(ours.footprint_features, folder, 5)
    show("citytwin", mine)

    def beside(name: str, timing: Timing, vertices: int = 0) -> None:
        agreed = agreement(folder, "footprint_measures", TOLERANCES | {"vertex_count": vertices})
        show(name, timing, mine, f"ours; {agreed}")

    beside("GeoPandas + SciPy", measure(peers.footprint_features, folder))
    if find_spec("sedonadb"):
        beside("SedonaDB", measure(peer_sedona.footprint_features, folder))
    else:
        print("  SedonaDB is absent.")
    if peer_postgis.programs():
        with peer_postgis.server(folder):
            timing = measure(peer_postgis.footprint_features, folder, 2)
            peer_postgis.save_answers(folder)
        beside("PostGIS", timing, vertices=1)  # GEOS 3.11 never drops a ring's first vertex
    else:
        print("  PostGIS is absent. On Debian: apt install postgresql-15-postgis-3")


def main() -> None:
    compare("Synthetic town: 208,769 buildings", inputs.town(109, 0))
    if inputs.samples():
        compare("Amsterdam 135 times: 200,340 buildings", inputs.amsterdam(135, with_scan=False))


if __name__ == "__main__":
    main()
