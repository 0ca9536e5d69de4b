"""How a block of a depth raster is stored in flood_grids.cells."""

import zlib

import numpy as np

UNKNOWN = 65535  # the other values are millimetres


def pack(depths: np.ndarray) -> bytes:
    millimetres = np.clip(np.round(depths * 1000), 0, UNKNOWN - 1)
    return zlib.compress(np.nan_to_num(millimetres, nan=UNKNOWN).astype("<u2").tobytes(), 1)


def unpack(cells: bytes, width: int) -> np.ndarray:
    millimetres = np.frombuffer(zlib.decompress(cells), "<u2").reshape(-1, width)
    return np.where(millimetres == UNKNOWN, np.nan, millimetres / 1000)
