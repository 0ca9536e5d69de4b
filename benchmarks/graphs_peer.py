"""TopologicPy's access graph of one IFC file: prints CPU seconds and the outcome.

It needs nothing of citytwin, so that it can run in an environment of its own.
"""

import os
import sys
import time


def main(path: str, how: str) -> None:
    os.environ["PIP_NO_INDEX"] = "1"  # it tries to install whatever it misses
    from topologicpy.Helper import Helper

    Helper.CheckVersion = staticmethod(lambda library=None, version=None, silent=False: version)
    from topologicpy.IFC import IFC
    from topologicpy.TGraph import TGraph

    start = time.process_time()
    try:
        graph = IFC.AccessGraphByPath(path, spatialConnections=how == "geometry", silent=True)
        outcome = f"{TGraph.Size(graph)} access edges"
    except ValueError as error:  # it does not read every kind of geometry
        outcome = f"until it failed: {error}"
    print(time.process_time() - start, outcome)


if __name__ == "__main__":
    main(*sys.argv[1:])
