"""Builds on a real Dask scheduler with two worker processes, all on loopback."""

import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
from distributed import Client, LocalCluster

from citytwin import CitytwinError
from tests.files import box, rows, scene, write_footprints, write_scan
from transforms import cluster as executor

TABLES = ("scan_heights", "objects", "object_points", "object_distances", "space_edges")


def local_cluster(workers):
    return LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )


@pytest.fixture
def street(twin, tmp_path):
    """Two scans far apart, each with a house and two things beside it."""
    x, y, z, classes = scene({box(): 8, box(20, 20, 4, 2): 3.5, box(20, 30, 3, 2): 4})
    classes = np.where((classes == 6) & (z < 5), 1, classes)
    twin.load("buildings", write_footprints(tmp_path / "a.gpkg", [box(), box(5000)]))
    twin.load("points", write_scan(tmp_path / "a.las", x, y, z, classes))
    twin.load("points", write_scan(tmp_path / "b.las", x + 5000, y, z, classes), link=True)
    return twin


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(street, samples):
    street.load("ifc", samples / "ifc/fzk_haus.ifczip")
    street.build()
    expected = [rows(street, f"FROM {table} ORDER BY ALL") for table in TABLES]
    assert all(expected)
    with local_cluster(2) as cluster, Client(cluster) as client:
        processes, killed = client.run(os.getpid), None
        with ThreadPoolExecutor(1) as thread:
            build = thread.submit(street.build, force=True, scheduler=cluster.scheduler_address)
            while not killed and wait([build], 0.02).not_done:
                killed = next((name for name, tasks in client.processing().items() if tasks), None)
            os.kill(processes[killed], signal.SIGKILL)  # while it has a task
            build.result()
    assert [rows(street, f"FROM {table} ORDER BY ALL") for table in TABLES] == expected


def test_a_cluster_that_cannot_work_is_named_and_nothing_is_built(street, monkeypatch):
    monkeypatch.setattr(executor, "CONNECT_SECONDS", 0.5)
    monkeypatch.setattr(executor, "NO_WORKER_SECONDS", 0)
    with socket.socket() as deaf, pytest.raises(CitytwinError, match="No Dask scheduler answers"):
        deaf.bind(("127.0.0.1", 0))
        street.build(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    with local_cluster(0) as cluster:
        with pytest.raises(CitytwinError, match="has no workers"):
            street.build(scheduler=cluster.scheduler_address)
        cluster.scale(1)
        cluster.wait_for_workers(1)
        monkeypatch.setattr(executor, "code_digest", lambda: "another")
        with pytest.raises(CitytwinError, match="another version of citytwin"):
            street.build(scheduler=cluster.scheduler_address)
    assert rows(street, "FROM runs") == []
