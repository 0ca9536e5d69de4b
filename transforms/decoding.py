"""Decode linked scans once, however many cells touch them.

One task decodes a run of points to a scratch file, filed by square. The tasks of the cells then
read their squares from it, so neither the size of a tile nor the order of its points matters.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from transforms.scratch import SUFFIX, scratch_folder
from transforms.step import Build
from transforms.tasks import Result, run_tasks
from warehouse.errors import CitytwinError
from warehouse.links import Run
from warehouse.points import Box, Points, Scans, decoded_in, joined
from warehouse.squares import Filed, file_by_square

KEPT_BYTES = 4_000_000_000  # of scratch files that no cell of this step needs, for the next steps
POINT_BYTES = 14


class BoxPoints(NamedTuple):
    """What a task is sent: the stored points of a box, and where to find the linked ones."""

    box: Box
    stored: Points
    files: dict[int, list[Path]]  # by source
    raw: bool

    def read(self) -> Points:
        return joined([self.stored, *decoded_in(self.files, self.box, self.raw)])


def run_on_points(
    build: Build,
    label: str,
    task: Callable[..., Result],
    scans: Scans,
    boxes: Sequence[Box],
    arguments: Iterable[tuple[object, ...]] | None = None,
) -> Iterator[Result]:
    """task(points, *arguments) for each box, in order. Neighbours should follow each other."""
    folder = scratch_folder(build.con)
    needs = [{scratch_file(folder, run): run for run in scans.runs_in(box)} for box in boxes]
    last_use = {file: place for place, runs in enumerate(needs) for file in runs}
    size = {file: file.stat().st_size for file in folder.glob(f"*{SUFFIX}")}
    missing = {file: run for runs in needs for file, run in runs.items() if file not in size}
    decoded = run_tasks(build, decode_run, ((run, file) for file, run in missing.items()))
    spare = sum(size[file] for file in size.keys() - last_use.keys())

    def tasks() -> Iterator[tuple[object, ...]]:
        for box, runs, more in zip(boxes, needs, arguments or repeat(()), strict=False):
            files = defaultdict(list)
            for file, run in runs.items():
                while file not in size:
                    size.update([next(decoded)])
                files[run.link.source_id].append(file)
            yield task, BoxPoints(box, scans.stored_in(box), dict(files), scans.raw), *more

    for place, result in enumerate(run_tasks(build, _with_points, tasks())):
        build.progress(label, (place + 1) / len(boxes))
        for file in (file for file in needs[place] if last_use[file] == place):
            if spare + size[file] > KEPT_BYTES:
                file.unlink()
            else:
                spare += size[file]
        yield result


def scratch_file(folder: Path, run: Run) -> Path:
    return folder / f"{run.link.source_id}-{run.first}{SUFFIX}"


def decode_run(run: Run, file: Path) -> tuple[Path, int]:
    """A pure task, which can be run again. It returns the file and its size."""
    save(file_by_square(run.decode()), file)
    return file, file.stat().st_size


def save(points: Filed, file: Path) -> None:
    try:
        file.parent.mkdir(exist_ok=True)
        points.save(file)
    except OSError as error:
        raise CitytwinError(
            f"Linked scans are decoded to {file.parent} during a build, and it cannot be written "
            f"({error.strerror}). Free some disk space there, or move the warehouse."
        ) from error


def _with_points(task: Callable[..., Result], points: BoxPoints, *more: object) -> Result:
    return task(points.read(), *more)
