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
BLOCK = 32_768  # points whose sums stay in the processor's cache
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
    return _squares(chunk.x[keep], chunk.y[keep])[0]


def file_by_square(chunk: "Chunk") -> Filed:
    keep = _shown(chunk)
    points = {name: getattr(chunk, name)[keep] for name in COLUMNS}
    squares, square_of = _squares(points["x"], points["y"])
    order = np.argsort(square_of, kind="stable")
    columns = {n: points[n].astype(kind, copy=False).take(order) for n, kind in COLUMNS.items()}
    for axis, corners in zip("xy", squares.T, strict=False):  # right, though both sides wrap round
        columns[axis] -= (1000 * corners).astype(np.uint16).repeat(squares[:, 2])
    return Filed(squares, columns)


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


def _squares(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The squares that have points, and for each point a number that sorts as its square does."""
    if not len(x):
        return np.empty((0, 3), dtype=np.int64), x
    west, south, east, north = (int(edge) // SIDE for edge in (x.min(), y.min(), x.max(), y.max()))
    rows = north - south + 1
    # As few bits as will do: numpy sorts up to 16 in linear time.
    number = np.empty(len(x), np.min_scalar_type((east - west + 1) * rows))
    for start in range(0, len(x), BLOCK):
        part = slice(start, start + BLOCK)
        number[part] = x[part] // SIDE * rows + y[part] // SIDE - (west * rows + south)
    ordered = np.sort(number, kind="stable")
    starts = np.append(0, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1)
    column, row = np.divmod(ordered[starts].astype(np.int64), rows)
    corners = SQUARE * (column + west), SQUARE * (row + south)
    return np.column_stack([*corners, np.diff(starts, append=len(x))]), number
