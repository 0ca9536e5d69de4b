"""TopologicPy's access graph of one IFC file: prints CPU seconds and the number of edges.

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
    graph = IFC.AccessGraphByPath(path, spatialConnections=how == "geometry", silent=True)
    print(time.process_time() - start, TGraph.Size(graph))


if __name__ == "__main__":
    main(*sys.argv[1:])
