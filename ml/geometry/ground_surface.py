"""The lowest point of each square metre, as a raster and as a graph of neighbours."""

from dataclasses import dataclass

import numpy as np

from ml.components import components
from ml.geometry.ground_raster import nearest


@dataclass(frozen=True)
class Links:
    """Points whose nearest squares touch: a link for each metre of their shared border."""

    upper: np.ndarray
    lower: np.ndarray
    rise: np.ndarray
    run: np.ndarray  # between the centres of their squares
    owners: np.ndarray  # a raster: the nearest point to each square


class Surface:
    """x and y are metres from the corner of the raster."""

    def __init__(self, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> None:
        self.squares = y.astype(np.int32), x.astype(np.int32)
        self.shape = int(y.max()) + 1, int(x.max()) + 1
        self.x, self.y, self.z = (values.astype(np.float32) for values in (x, y, z))

    def raster(self, values: np.ndarray, which: np.ndarray, empty: float = np.nan) -> np.ndarray:
        raster = np.full(self.shape, empty, dtype=values.dtype)
        raster[self.squares] = np.where(which, values, empty)
        return raster

    def links(self, which: np.ndarray) -> Links:
        """Among the chosen points alone, so that links span the others."""
        owners = nearest(self.raster(np.arange(len(which), dtype=np.int32), which, -1))
        a = np.concatenate([owners[1:].ravel(), owners[:, 1:].ravel()])
        b = np.concatenate([owners[:-1].ravel(), owners[:, :-1].ravel()])
        a, b = a[a != b], b[a != b]
        row, column = (index.astype(np.float32) for index in self.squares)
        rise, run = self.z[a] - self.z[b], np.hypot(row[a] - row[b], column[a] - column[b])
        return Links(np.where(rise > 0, a, b), np.where(rise > 0, b, a), np.abs(rise), run, owners)

    def patches(self, links: Links, joined: np.ndarray) -> np.ndarray:
        """A number for each point, shared by those that the joined links connect."""
        return components(links.upper[joined], links.lower[joined], len(self.z))
