"""One band of a GeoTIFF or an ASCII grid, a block at a time."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from pyproj import CRS
from rasterio.errors import NotGeoreferencedWarning
from rasterio.windows import Window

from warehouse.errors import CitytwinError, reading
from warehouse.messages import listed
from warehouse.readers.offline import NO_FETCHES
from warehouse.readers.rows import name_key

REMEDY = "Check that it is complete, or save it again as GeoTIFF."
PLACEHOLDERS = (-32768, -9999, -999, -99, 9999, 32767, 65535, 99999)  # that files fail to declare
SETTINGS = {
    "GDAL_CACHEMAX": 256 * 2**20,  # by default it grows to a twentieth of the machine's memory
    **NO_FETCHES,
}


@dataclass(frozen=True)
class Raster:
    path: Path
    file: rasterio.DatasetReader
    band: int

    @property
    def crs(self) -> CRS | None:
        return CRS.from_wkt(self.file.crs.to_wkt()) if self.file.crs else None

    @property
    def unit(self) -> str:
        return (self.file.units[self.band - 1] or "").strip().lower()

    def position(self, columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        a, b, c, d, e, f = self.file.transform[:6]
        return a * columns + b * rows + c, d * columns + e * rows + f

    def blocks(self, side: int) -> Iterator[tuple[int, int, np.ndarray]]:
        """The first column and row of each, and its scaled values, NaN where there is none."""
        file = self.file
        scale, offset = file.scales[self.band - 1], file.offsets[self.band - 1]
        for row in range(0, file.height, side):
            for column in range(0, file.width, side):
                size = min(side, file.width - column), min(side, file.height - row)
                with reading(self.path, "a raster", REMEDY):
                    cells = file.read(self.band, window=Window(column, row, *size), masked=True)
                values = cells.astype(float).filled(np.nan)
                values[abs(values) > 1e9] = np.nan
                if (scale, offset) == (1, 0):
                    values[np.isin(values, PLACEHOLDERS)] = np.nan
                yield column, row, values * scale + offset


@contextmanager
def open_raster(path: Path, layer: str | None) -> Iterator[Raster]:
    # The driver is named, or a .tif that holds a VRT could read any other file.
    driver = "AAIGrid" if path.suffix.lower() == ".asc" else "GTiff"
    with rasterio.Env(**SETTINGS):
        with reading(path, "a raster", REMEDY), warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            file = rasterio.open(path.resolve(), driver=driver)
        with file:
            if file.transform.is_identity or file.transform.is_degenerate:
                raise CitytwinError(
                    f"{path} does not say where its cells lie. Put its .tfw file beside it, or "
                    "export it again as GeoTIFF."
                )
            yield Raster(path, file, _choose_band(path, file, layer))


def _choose_band(path: Path, file: rasterio.DatasetReader, wanted: str | None) -> int:
    colours = [colour.name for colour in file.colorinterp]
    if "palette" in colours or ("red" in colours and file.dtypes[0] == "uint8"):
        raise CitytwinError(f"{path} holds colours, not depths. Export the values behind the map.")
    names = {n: file.descriptions[n - 1] or "" for n in file.indexes if colours[n - 1] != "alpha"}
    fitting = [
        n for n, name in names.items() if not wanted or name_key(wanted) in (str(n), name_key(name))
    ]
    if len(fitting) != 1:
        found = f"no band {wanted}" if wanted else f"{len(fitting)} bands"
        bands = listed(f"{n} {name}".strip() for n, name in names.items())
        raise CitytwinError(f"{path} has {found}. Name one with --layer. Its bands: {bands}.")
    return int(fitting[0])
