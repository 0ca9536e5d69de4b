"""Floor accuracy on the real samples: uncleaned labels, whole districts held out.

To score a fold, a warehouse gets every footprint, and the labels of the other four folds alone.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import citytwin
from benchmarks.inputs import needed_samples

DRAWS = 4  # of few labels, and of corrupted ones
CORRUPTED = 0.05
SLIPS = [-1, 1, -1, 1, -2, 2, -3, 3]
STOREYS = np.arange(2, 5, 0.01)


@dataclass(frozen=True)
class City:
    id: str
    label: str
    mapping: dict[str, str]
    residential: str = ""


CITIES = {
    "osaka": City(
        "building_id",
        "storeys",
        {"height": "lod1_height", "height_max": "measured_height", "use": "usage"},
        "411,412,413,414,415",
    ),
    "france": City("ID", "NB_ETAGES", {}),
}


def benchmark_rows(folder: Path) -> pd.DataFrame:
    city = CITIES[folder.name]
    labels = pd.read_parquet(folder / "buildings.parquet", columns=[city.id, city.label])
    rows = pd.read_csv(folder / "folds.csv").merge(labels)
    return rows.rename(columns={city.id: "building_id", city.label: "truth"})


@contextmanager
def built_with(folder: Path, records: pd.DataFrame) -> Iterator[citytwin.Twin]:
    """A new warehouse whose only labels are `records`."""
    city = CITIES[folder.name]
    with TemporaryDirectory() as scratch:
        twin = citytwin.open(Path(scratch, "twin.duckdb"))
        options = {"map": city.mapping | {"floors": ""}, "residential": city.residential or ()}
        twin.load("buildings", folder / "buildings.parquet", **options)
        register = Path(scratch, "register.csv")
        records[["building_id", "truth"]].to_csv(register, index=False)
        twin.load("records", register, map={"floors": "truth"})
        twin.build()
        yield twin


def predict_with(folder: Path, records: pd.DataFrame) -> pd.DataFrame:
    with built_with(folder, records) as twin:
        rows = twin.sql("""
            SELECT floor_predictions.*, height_p70, coalesce(score, 0) AS score
            FROM floor_predictions JOIN building_features USING (building_id)
            LEFT JOIN record_flags USING (building_id)
        """)
    # The fitted rule: the one storey height that gets most of these records right.
    known = records.merge(rows)
    counts = np.maximum(np.round(known["height_p70"].to_numpy() / STOREYS[:, None]), 1)
    storey = STOREYS[(counts == known["truth"].to_numpy()).sum(axis=1).argmax()]
    return rows.assign(fitted_floors=np.maximum(np.round(rows["height_p70"] / storey), 1))


def held_out(folder: Path, labels: int | None = None, seed: int = 0) -> pd.DataFrame:
    rows = benchmark_rows(folder)
    parts = []
    for fold, test in rows.groupby("fold"):
        train = rows[rows["fold"] != fold]
        train = train.sample(labels, random_state=5 * seed + fold) if labels else train
        parts.append(test.merge(predict_with(folder, train)))
    return pd.concat(parts)


def accuracy(rows: pd.DataFrame, column: str = "floors") -> tuple[float, float]:
    """Percent exactly right, up to five floors and above."""
    right, low = (rows[column] == rows["truth"]).fillna(False), rows["truth"] <= 5
    return 100 * right[low].mean(), 100 * right[~low].mean()


def errors_found(folder: Path, seed: int) -> tuple[float, float]:
    """Percent of planted errors in the top tenth by score: those of two or more, and of one."""
    rows, random = benchmark_rows(folder), np.random.default_rng(seed)
    chosen = random.permutation(len(rows)) < CORRUPTED * len(rows)
    slip = random.choice(SLIPS, len(rows)) * chosen
    rows["truth"] += np.where(rows["truth"] + slip < 1, -slip, slip)
    rows = rows.assign(error=np.abs(slip)).merge(predict_with(folder, rows))
    top = (rows["score"].rank(ascending=False) <= len(rows) / 10) & (rows["score"] > 0)
    return 100 * top[rows["error"] >= 2].mean(), 100 * top[rows["error"] == 1].mean()


def report(folder: Path) -> None:
    line = "  {:32} {:5.1f}% up to five, {:5.1f}% above".format
    rows = held_out(folder)
    print(f"{folder.name}: {len(rows):,} buildings, {(rows['truth'] > 5).sum()} above five floors")
    print(line("citytwin", *accuracy(rows)))
    print(line("height / fitted storey", *accuracy(rows, "fitted_floors")))
    print(line("height / 2.65 m", *accuracy(rows, "rule_floors")))
    covered = rows["truth"].between(rows["floors_low"], rows["floors_high"]).mean()
    width = (rows["floors_high"] - rows["floors_low"] + 1).mean()
    print(f"  90% intervals hold {covered:.1%}, and span {width:.2f} counts on average")
    right = rows["floors"].eq(rows["truth"]).mean()
    print(f"  mean confidence {rows['confidence'].mean():.1%}, right {right:.1%}")
    for labels in (50, 200):
        rows = pd.concat(held_out(folder, labels, seed) for seed in range(DRAWS))
        print(line(f"{labels} labels: citytwin", *accuracy(rows)))
        print(line(f"{labels} labels: fitted storey", *accuracy(rows, "fitted_floors")))
    large, small = np.mean([errors_found(folder, seed) for seed in range(DRAWS)], axis=0)
    print(f"  top tenth of flags: {large:.1f}% of errors of two or more, {small:.1f}% of one")
    with built_with(folder, benchmark_rows(folder)) as twin:
        print(twin.evaluate("floors", protocol="paper"))


def main() -> None:
    for name in CITIES:
        report(needed_samples() / "buildings" / name)


if __name__ == "__main__":
    main()
