"""A ratio counts only if the peer, which wrote peer.parquet, gave the same answers."""

from pathlib import Path

import pandas as pd

import citytwin

LEAST_SHARE = 0.9


def agreement(folder: Path, table: str, tolerances: dict[str, float]) -> str:
    mine = citytwin.open(folder / "twin.duckdb").sql(f"FROM {table}").set_index("building_id")
    peer = pd.read_parquet(folder / "peer.parquet").reset_index().set_index("id")
    (folder / "peer.parquet").unlink()  # so that the next peer cannot pass on these answers
    peer = peer[list(tolerances)].dropna().astype(float)
    gaps = (mine.reindex(peer.index)[peer.columns].astype(float) - peer).abs()
    share = (gaps <= pd.Series(tolerances)).all(axis=1).mean()
    if not share >= LEAST_SHARE:
        raise SystemExit(f"{folder}: only {share:.1%} of the answers agree.")
    return f"{share:.2%} of {len(peer):,} agree"
