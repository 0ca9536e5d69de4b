"""Runs of points in a LAS, LAZ or COPC file, each of which can be decoded without the others."""

from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import laspy
import lazrs
import numpy as np

from warehouse.errors import CitytwinError, reading
from warehouse.readers.las import NEEDED, POINTWISE, REMEDY, allow_early_laz, chunk_of
from warehouse.readers.scan import CHUNK_POINTS, Chunk

LONGEST_RUN = 5_000_000  # points: bounds the memory of a task


def runs_of(path: Path) -> list[tuple[int, int]]:
    """Where each begins and ends. They are made of whole LAZ chunks, which in COPC are nodes."""
    with reading(path, "LAS or LAZ", REMEDY), path.open("rb") as file:
        header = laspy.LasHeader.read_from(file)
        edges = [0]
        if not header.are_points_compressed:
            edges += range(CHUNK_POINTS, header.point_count, CHUNK_POINTS)
        elif _has_chunks(header):
            for start in _chunk_table(file, header)[:, 0].cumsum()[:-1].tolist():
                if edges[-1] + CHUNK_POINTS <= start < header.point_count:
                    edges.append(start)
    edges.append(header.point_count)
    if max(np.diff(edges)) > LONGEST_RUN:
        raise CitytwinError(
            f"{path} is compressed in blocks too large to read in part. Load it without --link, "
            "or rewrite it with a current LAS tool."
        )
    return list(pairwise(edges))


def read_run(path: Path, first: int, end: int) -> Chunk:
    with reading(path, "LAS or LAZ", REMEDY), laspy.open(path, read_evlrs=False) as reader:
        header = reader.header
        if _has_chunks(header):
            return chunk_of(_decompress(path, header, first, end))
        allow_early_laz(header)
        if first:
            reader.seek(first)
        return chunk_of(reader.read_points(end - first))


def _has_chunks(header: laspy.LasHeader) -> bool:
    return header.are_points_compressed and _laszip(header)[:2] != POINTWISE


def _laszip(header: laspy.LasHeader) -> bytes:
    return header.vlrs.get("LasZipVlr")[0].record_data


def _chunk_table(file: BinaryIO, header: laspy.LasHeader) -> np.ndarray:
    """The points and bytes of each chunk. It leaves the file at the first."""
    file.seek(header.offset_to_point_data)
    table = np.array(lazrs.read_chunk_table(file, lazrs.LazVlr(_laszip(header))), dtype=np.int64)
    if not len(table) or table[:, 0].sum() < header.point_count:
        raise ValueError("it holds fewer points than its header says")
    # Where all chunks have one size, the table gives that for the last one too.
    table[:, 0] = np.diff(np.minimum(table[:, 0].cumsum(), header.point_count), prepend=0)
    return table


def _decompress(
    path: Path, header: laspy.LasHeader, first: int, end: int
) -> laspy.ScaleAwarePointRecord:
    # Not seek(): where chunks differ in size, as in COPC, lazrs lands on the wrong point.
    with path.open("rb") as file:
        table = _chunk_table(file, header)
        ends = table[:, 0].cumsum()
        before, within = ends <= first, (ends > first) & (ends - table[:, 0] < end)
        file.seek(int(table[before, 1].sum()), 1)
        packed = file.read(int(table[within, 1].sum()))
    points = np.zeros(end - first, dtype=header.point_format.dtype())
    chunks = [(count, size) for count, size in table[within].tolist()]
    lazrs.decompress_points_with_chunk_table(
        packed, _laszip(header), points.view(np.uint8), chunks, NEEDED.to_lazrs()
    )
    return laspy.ScaleAwarePointRecord(points, header.point_format, header.scales, header.offsets)
