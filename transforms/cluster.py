"""An executor whose tasks run on a Dask cluster. Workers never open the warehouse."""

import pickle
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from transforms.code import code_digest
from warehouse.errors import CitytwinError

try:
    import cloudpickle
    import distributed
except ImportError:
    raise CitytwinError(
        "--scheduler needs Dask. In citytwin's folder, run: pip install '.[cluster]'"
    ) from None

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 60  # a build holds the warehouse, so it must not wait for ever
POLL_SECONDS = 1


class Cluster(ThreadPoolExecutor):
    """Each of its threads only waits for one task. Dask runs a lost worker's tasks again."""

    def __init__(self, client: distributed.Client, address: str) -> None:
        self._client, self._address = client, address
        self.workers = self._await_workers()
        super().__init__(self.workers + 1)

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        return super().submit(self._run_there, partial(task, *arguments, **named))

    def _run_there(self, call: Callable[[], Any]) -> Any:
        # As bytes: Dask would search arguments for tasks, and hand over read-only arrays.
        try:
            job = self._client.submit(run_task, cloudpickle.dumps(call), code_digest(), pure=False)
            done = threading.Event()
            job.add_done_callback(lambda _: done.set())
            while not done.wait(POLL_SECONDS):
                self._await_workers()
            return pickle.loads(job.result())
        except distributed.KilledWorker as error:
            raise CitytwinError(
                f"One task ended several workers of {self._address}, probably by their memory "
                "limit. Give each thread 2 GB, and build again."
            ) from error
        except (distributed.client.CancelledError, OSError) as error:
            raise CitytwinError(
                f"The cluster at {self._address} failed ({error}). Check it, and build again."
            ) from error

    def _await_workers(self) -> int:
        deadline = time.monotonic() + NO_WORKER_SECONDS
        while not (threads := sum(self._client.nthreads().values())):
            if time.monotonic() > deadline:
                raise CitytwinError(
                    f"The scheduler at {self._address} has no workers. Start some with: "
                    f"dask worker {self._address}"
                )
            time.sleep(POLL_SECONDS)
        return threads


def run_task(call: bytes, code: str) -> bytes:
    """On a worker. Each task checks, since workers can join at any time."""
    if code != code_digest():
        raise CitytwinError(
            f"The worker {distributed.get_worker().address} has another version of citytwin. "
            "Install the same one everywhere, and restart the workers."
        )
    return pickle.dumps(pickle.loads(call)())


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CitytwinError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "and give its address, such as tcp://127.0.0.1:8786."
        ) from error
    with warnings.catch_warnings(), client:
        warnings.filterwarnings("ignore", "Sending large graph")
        cluster = Cluster(client, address)
        try:
            yield cluster
        finally:
            cluster.shutdown(wait=False, cancel_futures=True)
