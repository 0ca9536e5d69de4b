"""Each export, SQL function and reading command, on the demo and on 208,769 buildings.

Times include start-up. Both towns have the demo's objects and rooms. All synthetic.
"""

from tempfile import TemporaryDirectory

from benchmarks import inputs
from benchmarks.dashboard import city
from benchmarks.timing import CITYTWIN, seconds_for

FUNCTIONS = {
    "predict_floors": "SELECT sum(predict_floors(building_id)) FROM buildings",
    "predict_floors, what if": """
        SELECT sum(predict_floors(building_id, {'height_p70': height_p70 + 6}))
        FROM building_features""",
    "dissimilarity": """
        WITH clouds AS (
            SELECT object_id, list([x, y, z]::DOUBLE[]) AS points FROM object_points
            WHERE object_id <= 30 GROUP BY object_id
        )
        SELECT sum(dissimilarity(a.points, b.points)) FROM clouds AS a, clouds AS b""",
    "affinity_propagation": "SELECT affinity_propagation(list([area, perimeter])) FROM spaces",
    "dry_floors": "SELECT sum(dry_floors) FROM dry_floors(12.0)",
}
EXPORTS = {
    "floor_predictions": (".csv", ".parquet", ".xlsx", ".gpkg", ".geojson"),
    "buildings": (".city.json",),
    "points": (".laz", ".ply"),
    "object_matches": (".glb",),
    "spaces": (".ifc",),
}


def main() -> None:
    warehouses = inputs.demo(), city()
    with TemporaryDirectory() as folder:
        jobs = {"status": ["status"], "explain": ["explain", "0999100000000001"]}
        jobs |= {f"sql {name}": ["sql", query] for name, query in FUNCTIONS.items()}
        jobs |= {
            f"export {table} {suffix}": ["export", table, f"{folder}/out{suffix}"]
            for table, suffixes in EXPORTS.items()
            for suffix in suffixes
        }
        for name, (command, *rest) in jobs.items():
            small, large = (seconds_for([CITYTWIN, command, each, *rest]) for each in warehouses)
            print(f"  {name:36} {small:6.2f} s {large:6.2f} s", flush=True)


if __name__ == "__main__":
    main()
