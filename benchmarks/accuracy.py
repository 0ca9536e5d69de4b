"""Floor accuracy on the real samples: uncleaned labels, whole districts held out.

To score a fold, a warehouse gets every footprint, and the labels of the other four folds alone.
"""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import citytwin
from benchmarks.inputs import samples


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


def predict_with(folder: Path, records: pd.DataFrame) -> pd.DataFrame:
    """Predictions and flag scores from a new warehouse whose only labels are `records`."""
    city = CITIES[folder.name]
    with TemporaryDirectory() as scratch:
        twin = citytwin.open(Path(scratch, "twin.duckdb"))
        footprints = folder / "buildings.parquet"
        twin.load(
            "buildings",
            footprints,
            map=city.mapping | {"floors": ""},
            residential=city.residential or (),
        )
        register = Path(scratch, "register.csv")
        records[["building_id", "truth"]].to_csv(register, index=False)
        twin.load("records", register, map={"floors": "truth"})
        twin.build()
        return twin.sql("""
            SELECT floor_predictions.*, coalesce(score, 0) AS score
            FROM floor_predictions LEFT JOIN record_flags USING (building_id)
        """)


def held_out(folder: Path) -> pd.DataFrame:
    rows = benchmark_rows(folder)
    return pd.concat(
        test.merge(predict_with(folder, rows[rows["fold"] != fold]))
        for fold, test in rows.groupby("fold")
    )


def accuracy(rows: pd.DataFrame, column: str = "floors") -> tuple[float, float]:
    """Percent exactly right, up to five floors and above."""
    right, low = (rows[column] == rows["truth"]).fillna(False), rows["truth"] <= 5
    return 100 * right[low].mean(), 100 * right[~low].mean()


def main() -> None:
    if not samples():
        print("Set CITYTWIN_SAMPLES to measure accuracy.")
        return
    for name in CITIES:
        rows = held_out(samples() / "buildings" / name)
        print(f"{name}: {len(rows):,} buildings, {(rows['truth'] > 5).sum()} above five floors")
        for label, column in (("citytwin", "floors"), ("height / 2.65 m", "rule_floors")):
            print(
                "  {:16} {:5.1f}% up to five, {:5.1f}% above".format(label, *accuracy(rows, column))
            )
        covered = rows["truth"].between(rows["floors_low"], rows["floors_high"]).mean()
        width = (rows["floors_high"] - rows["floors_low"] + 1).mean()
        print(f"  90% intervals hold {covered:.1%}, and span {width:.2f} counts on average")


if __name__ == "__main__":
    main()
