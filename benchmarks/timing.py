"""Time a job as a user meets it: in a new process, imports included."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CITYTWIN = Path(sys.executable).with_name("citytwin")
# The child reports its own peak: what the kernel tells a parent includes the parent's.
PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


@dataclass(frozen=True)
class Timing:
    seconds: float
    gigabytes: float
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s ({self.cpu_seconds:6.2f} of CPU) {self.gigabytes:5.2f} GB"


def measure(job: Callable[[Path], None], folder: Path, repeats: int = 3) -> Timing:
    """The median time and the highest peak of memory."""
    module = sys.modules[job.__module__].__spec__.name  # also when it is run with -m
    code = (
        f"import sys, pathlib, {module} as jobs\n"
        f"jobs.{job.__name__}(pathlib.Path(sys.argv[1]))\n{PEAK}"
    )
    seconds, peaks, cpu_before = [], [], _cpu_of_children()
    for _ in range(repeats):
        start = time.perf_counter()
        output = subprocess.check_output([sys.executable, "-c", code, folder], text=True)
        seconds.append(time.perf_counter() - start)
        peaks.append(int(output.split()[-1]) * 1024 / 1e9)
    cpu = (_cpu_of_children() - cpu_before) / repeats
    return Timing(statistics.median(seconds), max(peaks), cpu)


def _cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def show(name: str, timing: Timing, against: Timing | None = None, remark: str = "") -> None:
    ratio = f"  {timing.seconds / against.seconds:.2f}x {remark}" if against else ""
    print(f"  {name:28} {timing}{ratio}", flush=True)


def seconds_for(command: list[object]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start
