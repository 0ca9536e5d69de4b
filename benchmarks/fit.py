"""One fit on 173,000 synthetic buildings, beside the paper's model. It takes some minutes."""

import time
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingRegressor

import citytwin
from benchmarks import inputs
from ml.floors.inputs import COLUMNS
from ml.floors.model import FloorModel
from ml.floors.summary import likeliest
from transforms.buildings.floor_inputs import read_inputs
from warehouse.connection import connect_read_only

TRAINING = 173_000
HEIGHT_NOISE = 0.6  # m, so that neither model is always right
# The middle of each range in the paper's grid.
PAPER = {
    "n_estimators": 500,
    "max_depth": 13,
    "learning_rate": 0.055,
    "min_samples_leaf": 23,
    "min_samples_split": 26,
    "max_features": "sqrt",
    "random_state": 0,
}


def built_town(folder: Path) -> Path:
    """The large town with noisy heights in columns, and true floors, loaded and built."""
    twin = citytwin.open(folder / "floors.duckdb")
    if not twin.path.exists():
        truth = pd.read_csv(folder / "truth.csv")
        noise = np.random.default_rng(0).normal(0, HEIGHT_NOISE, len(truth))
        height = np.maximum(truth["eave"] + 0.7 * truth["rise"] + noise, 1.5)
        rows = gpd.read_parquet(folder / "footprints.parquet").assign(floors=truth["floors"])
        rows = rows.assign(height=height, height_max=height + 0.3 * truth["rise"])
        rows.to_parquet(folder / "measured.parquet")
        twin.load("buildings", folder / "measured.parquet")
        twin.load("census", folder / "neighbourhoods.gpkg")
    print(f"A whole build: {twin.build().seconds:.1f} s")
    return twin.path


def main() -> None:
    with connect_read_only(built_town(inputs.town(109, 0))) as con:
        rows = read_inputs(con)  # in id order, so the test rows are whole blocks
    floors, truth = rows["label"].to_numpy()[:TRAINING], rows["label"].to_numpy()[TRAINING:]

    start = time.perf_counter()
    model = FloorModel.fit(rows[:TRAINING], floors, with_height=True, seed=0)
    ours = time.perf_counter() - start
    right = likeliest(model.probabilities(rows[TRAINING:])) == truth
    print(f"citytwin                  {ours:6.1f} s, {right.mean():.2%} right")

    numbers = pd.get_dummies(rows[list(COLUMNS)].dropna(axis=1, how="all")).astype(float).fillna(0)
    start = time.perf_counter()
    peer = GradientBoostingRegressor(**PAPER).fit(numbers[:TRAINING], floors)
    theirs = time.perf_counter() - start
    right = peer.predict(numbers[TRAINING:]).round() == truth
    print(f"GradientBoostingRegressor {theirs:6.1f} s, {right.mean():.2%} right")
    print(f"{theirs / ours:.0f}x ours")


if __name__ == "__main__":
    main()
