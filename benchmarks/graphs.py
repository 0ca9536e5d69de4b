"""From IFC files to graphs of access and adjacency, against TopologicPy, in CPU seconds.

    CITYTWIN_SAMPLES=... CITYTWIN_TOPOLOGIC_PYTHON=... python -m benchmarks.graphs

Imports are not timed. citytwin also unzips the files, makes one warehouse and stores every table.
TopologicPy goes by the stated boundaries, without its slower spatial tests. So it has no open
boundaries, and calls all rooms adjacent that share a wall or slab. Where it fails on a model, only
its time until then is counted.
"""

import json
import os
import subprocess
import sys
import time
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from joblib import parallel_config

import citytwin
from benchmarks import inputs
from transforms.spaces import space_edges
from transforms.step import start_build
from warehouse.messages import no_progress

MODELS = ("kit_institute", "office_a", "digitalhub")
PEER = Path(__file__).with_name("graphs_peer.py")
EDGES = """
    SELECT a.model, a.global_id, b.global_id, accessible FROM space_edges
    JOIN spaces AS a ON a.space_id = space_a JOIN spaces AS b ON b.space_id = space_b
"""
LEAST_AGREEMENT = 0.8  # of the smaller access graph, which the other must hold

Pairs = set[frozenset[str]]


@dataclass(frozen=True)
class Graphs:
    access: Pairs
    adjacency: Pairs
    seconds: dict[str, float] = field(default_factory=dict)  # until the end of each stage
    failure: str | None = None


def ours(models: list[Path]) -> tuple[float, list[Graphs]]:
    # No workers, whose time this process would not count.
    with TemporaryDirectory() as folder, parallel_config(backend="sequential"):
        start = time.process_time()
        with citytwin.open(Path(folder) / "rooms.duckdb") as twin:
            twin.load("ifc", models)
            with twin._writing() as con, start_build(con, no_progress) as build:
                space_edges.run(build)
                edges = con.execute(EDGES).fetchall()
        seconds = time.process_time() - start
    graphs = {model.stem: Graphs(set(), set()) for model in models}
    for model, a, b, accessible in edges:
        graphs[model].adjacency.add(frozenset((a, b)))
        if accessible:
            graphs[model].access.add(frozenset((a, b)))
    return seconds, list(graphs.values())


def peer(python: str, model: Path) -> Graphs:
    with TemporaryDirectory() as folder, zipfile.ZipFile(model) as archive:
        text = archive.extract(archive.namelist()[0], folder)
        output = subprocess.check_output([python, "-P", PEER, text], text=True)
    result = json.loads(output.splitlines()[-1])
    access, adjacency = (set(map(frozenset, result.get(n, ()))) for n in ("access", "adjacency"))
    return Graphs(access, adjacency, result["seconds"], result.get("failure"))


def compare(seconds: float, mine: list[Graphs], theirs: list[Graphs]) -> None:
    print("  TopologicPy")
    shared = fewest = 0
    for name, a, b in zip(MODELS, mine, theirs, strict=True):
        if b.failure:
            print(f"    {name:14} {b.seconds['both graphs']:7.2f} s  until it failed: {b.failure}")
            continue
        shared += len(a.access & b.access)
        fewest += min(len(a.access), len(b.access))
        print(
            f"    {name:14} {b.seconds['both graphs']:7.2f} s  {_sizes(b)}, of which citytwin has "
            f"{len(a.access & b.access)} and {len(a.adjacency & b.adjacency)}"
        )
    for stage in ("parsing alone", "access alone", "both graphs"):
        total = sum(each.seconds[stage] for each in theirs)
        print(f"    {stage:14} {total:7.2f} s  {total / seconds:.1f}x ours")
    if not shared or shared < LEAST_AGREEMENT * fewest:
        raise SystemExit(f"Only {shared} of {fewest} pairs with access agree.")


def _sizes(graphs: Graphs) -> str:
    return f"{len(graphs.access)} pairs with access and {len(graphs.adjacency)} adjacent"


def main() -> None:
    samples = inputs.needed_samples()
    models = [samples / "ifc" / f"{name}.ifczip" for name in MODELS]
    ours([models[0].with_stem("fzk_haus")])  # imports
    seconds, mine = ours(models)
    print(f"IFC files to room graphs, CPU time\n  citytwin, all three {seconds:4.2f} s")
    for name, graphs in zip(MODELS, mine, strict=True):
        print(f"    {name:25} {_sizes(graphs)}", flush=True)
    python = os.environ.get("CITYTWIN_TOPOLOGIC_PYTHON", sys.executable)
    if subprocess.run([python, "-c", "import topologicpy"], capture_output=True).returncode:
        print("  TopologicPy is absent. Set CITYTWIN_TOPOLOGIC_PYTHON to a Python that has it.")
        return
    compare(seconds, mine, [peer(python, model) for model in models])


if __name__ == "__main__":
    main()
