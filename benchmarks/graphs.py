"""From IFC files to graphs, against TopologicPy, in CPU seconds without imports.

    python -m benchmarks.graphs SAMPLES [PYTHON_WITH_TOPOLOGICPY]

citytwin also unzips, stores every table, and finds adjacency. TopologicPy finds access alone:
once from the stated boundaries, and once with geometry where those do not tell.
"""

import subprocess
import sys
import time
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import citytwin
from transforms.spaces import space_edges
from transforms.step import local_build
from warehouse.messages import no_progress
from warehouse.sql import scalar

MODELS = ("kit_institute", "office_a", "digitalhub")
PEER = Path(__file__).with_name("graphs_peer.py")


def ours(model: Path) -> tuple[float, str]:
    with TemporaryDirectory() as folder, citytwin.open(Path(folder) / "rooms.duckdb") as twin:
        start = time.process_time()
        twin.load("ifc", model)
        with twin._writing() as con, local_build(con, no_progress) as build:
            space_edges.run(build)
            edges = scalar(con, "SELECT count(*) FROM space_edges WHERE accessible")
        return time.process_time() - start, f"{edges} access edges"


def peer(python: str, model: Path, how: str) -> tuple[float, str]:
    with TemporaryDirectory() as folder, zipfile.ZipFile(model) as archive:
        text = archive.extract(archive.namelist()[0], folder)
        output = subprocess.check_output([python, "-P", PEER, text, how], text=True)
    seconds, outcome = output.splitlines()[-1].split(maxsplit=1)
    return float(seconds), outcome


def main(samples: str, python: str = sys.executable) -> None:
    models = [Path(samples) / "ifc" / f"{name}.ifczip" for name in MODELS]
    ours(models[0].with_stem("fzk_haus"))  # imports
    total = _show("citytwin", [ours(model) for model in models])
    if subprocess.run([python, "-c", "import topologicpy"], capture_output=True).returncode:
        print("TopologicPy is absent.")
        return
    for how in ("geometry", "boundaries"):
        seconds = _show(f"TopologicPy, {how}", [peer(python, model, how) for model in models])
        print(f"  {seconds / total:.1f} times citytwin's")


def _show(name: str, results: list[tuple[float, str]]) -> float:
    for model, (seconds, outcome) in zip(MODELS, results, strict=True):
        print(f"{name:24} {model:14} {seconds:7.2f} s  {outcome}", flush=True)
    return sum(seconds for seconds, _ in results)


if __name__ == "__main__":
    main(*sys.argv[1:])
