"""Run the benchmarks that are named, or all: `python -m benchmarks [NAME...]`."""

import subprocess
import sys

from benchmarks import inputs

SYNTHETIC = (
    *("startup", "footprints", "heights", "fit"),
    *("applications", "dashboard", "commands", "growth"),
)
ON_SAMPLES = (
    *("registration", "scene", "graphs"),
    *("accuracy", "ground", "vehicles", "clusters", "functions", "sources"),
)


def main(names: list[str]) -> None:
    known = SYNTHETIC + ON_SAMPLES
    if unknown := set(names) - set(known):
        sys.exit(f"No benchmark {', '.join(unknown)}. Choose from: {', '.join(known)}.")
    failed = []
    for name in names or known:
        print(f"\n== {name}", flush=True)
        if name in ON_SAMPLES and not inputs.samples():
            print("Not run: set CITYTWIN_SAMPLES.")
        elif subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}.")


main(sys.argv[1:])
