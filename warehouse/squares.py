"""Points filed by the squares of the map, which tell where a scan lies and find a box quickly."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from uuid import uuid4

import numpy as np

if TYPE_CHECKING:
    from warehouse.readers.scan import Chunk

SQUARE = 64  # m. In millimetres, a place within one fits in 16 bits.
SIDE = 1000 * SQUARE
COLUMNS = {"z": "i8", "x": "u2", "y": "u2", "classification": "u1", "last_return": "?"}
Box = tuple[float, float, float, float]  # xmin, ymin, xmax, ymax
Points = dict[str, np.ndarray]


class Filed(NamedTuple):
    """Points in millimetres, square by square, with x and y from their square's corner."""

    squares: np.ndarray  # rows of x and y in metres, and the count
    columns: Points

    def save(self, path: Path) -> None:
        # Under another name first: a task that is run twice must not spoil what others read.
        draft = path.with_stem(uuid4().hex)
        with draft.open("wb") as file:
            file.write(np.array(len(self.squares), dtype=np.int64).data)
            for values in (self.squares, *(self.columns[name] for name in COLUMNS)):
                file.write(values.data)
        draft.replace(path)

    @classmethod
    def open(cls, path: Path) -> "Filed":
        data = np.asarray(np.memmap(path, mode="r"))
        start = 8 + 24 * int(data[:8].view(np.int64)[0])
        squares, columns = data[8:start].view(np.int64).reshape(-1, 3), {}
        for name, kind in COLUMNS.items():
            columns[name] = np.frombuffer(data, kind, squares[:, 2].sum(), start)
            start += columns[name].nbytes
        return cls(squares, columns)


def count_squares(chunk: "Chunk") -> np.ndarray:
    """Rows of x, y and count, for points in millimetres. Withheld ones are left out."""
    keep = _shown(chunk)
    return _squares(chunk.x[keep] // SIDE, chunk.y[keep] // SIDE)[0]


def file_by_square(chunk: "Chunk") -> Filed:
    keep = _shown(chunk)
    points = {name: getattr(chunk, name)[keep] for name in COLUMNS}
    column, row = points["x"] // SIDE, points["y"] // SIDE
    points["x"], points["y"] = points["x"] - column * SIDE, points["y"] - row * SIDE
    squares, square_of = _squares(column, row)
    order = np.argsort(square_of, kind="stable")
    return Filed(
        squares, {n: points[n].astype(kind, copy=False).take(order) for n, kind in COLUMNS.items()}
    )


def points_within(files: Iterable[Filed], box: Box) -> Points:
    """In metres, as the table `points` would give them."""
    west, south, east, north = (round(1000 * round(float(edge), 3)) for edge in box)
    pieces: list[tuple[int, int, Points]] = []
    for squares, columns in files:
        x, y, ends = 1000 * squares[:, 0], 1000 * squares[:, 1], squares[:, 2].cumsum()
        near = (x <= east) & (x + SIDE > west) & (y <= north) & (y + SIDE > south)
        for x0, y0, end, count in np.column_stack([x, y, ends, squares[:, 2]])[near].tolist():
            piece = {name: values[end - count : end] for name, values in columns.items()}
            if x0 < west or x0 + SIDE > east or y0 < south or y0 + SIDE > north:
                inside = (piece["x"] >= west - x0) & (piece["x"] <= east - x0)
                inside &= (piece["y"] >= south - y0) & (piece["y"] <= north - y0)
                rows = np.flatnonzero(inside)
                piece = {name: values.take(rows) for name, values in piece.items()}
            pieces.append((x0, y0, piece))
    return _in_metres(pieces)


def _in_metres(pieces: list[tuple[int, int, Points]]) -> Points:
    total, start = sum(len(piece["x"]) for *_, piece in pieces), 0
    points = {n: np.empty(total, float if n in "xyz" else kind) for n, kind in COLUMNS.items()}
    for x0, y0, piece in pieces:
        place = slice(start, start := start + len(piece["x"]))
        for name, values in piece.items():
            points[name][place] = values
        points["x"][place] += x0
        points["y"][place] += y0
        for axis in "xyz":
            points[axis][place] /= 1000
    return points


def _shown(chunk: "Chunk") -> np.ndarray | slice:
    return ~chunk.withheld if chunk.withheld.any() else slice(None)


def _squares(column: np.ndarray, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The squares that have points, and for each point a number that sorts as its square does."""
    if not len(column):
        return np.empty((0, 3), dtype=np.int64), column
    west, south = column.min(), row.min()
    rows = row.max() - south + 1
    number = column * rows
    number += row
    number -= west * rows + south
    if (highest := number.max()) < 2**16:  # numpy sorts such numbers in linear time
        counts = np.bincount(number)
        used = np.flatnonzero(counts)
        counts, number = counts[used], number.astype(np.min_scalar_type(highest))
    else:
        used, counts = np.unique(number, return_counts=True)
    corners = SQUARE * (used // rows + west), SQUARE * (used % rows + south)
    return np.column_stack([*corners, counts]), number
