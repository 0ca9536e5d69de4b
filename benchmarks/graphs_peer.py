"""TopologicPy's room graphs of one IFC file, and their CPU seconds, as one line of JSON.

It needs nothing of citytwin, so that it can run in an environment of its own.
"""

import json
import os
import sys
import time
from typing import Any


def main(path: str) -> None:
    os.environ["PIP_NO_INDEX"] = "1"  # some versions try to install whatever they miss
    from topologicpy.Helper import Helper

    Helper.CheckVersion = staticmethod(lambda library=None, version=None, silent=False: version)
    from topologicpy import Dictionary, TGraph, Topology, Vertex  # noqa: F401  (not to be timed)
    from topologicpy.IFC import IFC

    result: dict[str, Any] = {}
    start = time.process_time()
    # Parsed once for both graphs, which share its cache of solids. "Basic" skips the properties.
    model = IFC.ModelByPath(path, silent=True)
    seconds = {"parsing alone": time.process_time() - start}
    options = {"dictionaryMode": "Basic", "silent": True}
    try:
        access = IFC.AccessGraph(model, **options)
        result["access"] = _pairs(access)
        seconds["access alone"] = time.process_time() - start
        result["adjacency"] = _pairs(IFC.AdjacencyGraph(model, **options))
    except ValueError as error:  # it does not read every kind of geometry
        result["failure"] = str(error)
    seconds["both graphs"] = time.process_time() - start
    seconds.setdefault("access alone", seconds["both graphs"])
    print(json.dumps(result | {"seconds": seconds}))


def _pairs(graph: Any) -> list[list[str]]:
    from topologicpy.TGraph import TGraph

    ids = [vertex["dictionary"]["IFC_global_id"] for vertex in TGraph.Vertices(graph)]
    return [[ids[edge["src"]], ids[edge["dst"]]] for edge in TGraph.Edges(graph)]


if __name__ == "__main__":
    main(*sys.argv[1:])
