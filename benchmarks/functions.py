"""How well the functions of rooms are suggested, and swapped ones found.

The models share a warehouse, but each is judged from its own rooms alone.

python -m benchmarks.functions SAMPLES
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import citytwin
from benchmarks.clusters import MODELS

SWAPPED, TOP, SEEDS = 0.05, 0.1, 20
SCORES = """
    SELECT model, global_id, any_value(mislabel_score) AS mislabel_score, max(score) AS space_flags
    FROM spaces JOIN space_suggestions USING (space_id) LEFT JOIN space_flags USING (space_id)
    GROUP BY ALL ORDER BY ALL
"""


def swapped(functions: pd.DataFrame, seed: int) -> pd.DataFrame:
    """In each model, some rooms get another of its functions, each as likely as the next."""
    random = np.random.default_rng(seed)
    wrong = functions.assign(is_swapped=False)
    for _, rooms in functions.groupby("model"):
        for row in random.choice(rooms.index, round(SWAPPED * len(rooms)), replace=False):
            others = sorted(set(rooms["function"]) - {rooms.at[row, "function"]})
            wrong.loc[row, ["function", "is_swapped"]] = random.choice(others), True
    return wrong


def found(rooms: pd.DataFrame) -> pd.Series:
    """The share of a model's swaps in the top of each ranking. A room without a flag is in none."""
    ranks = rooms[["mislabel_score", "space_flags"]].rank(method="first", ascending=False)
    return (ranks[rooms["is_swapped"]] <= round(TOP * len(rooms))).mean().add_prefix("top 10% by ")


def main(samples: Path) -> None:
    functions = pd.read_csv(samples / "ifc/functions.csv")  # model-labelled from the rooms' names
    with TemporaryDirectory() as folder:
        twin, table = citytwin.open(Path(folder, "rooms.duckdb")), Path(folder, "functions.csv")

        def build(rows: pd.DataFrame) -> pd.DataFrame:
            rows.to_csv(table, index=False)
            twin.load("functions", table)
            twin.build("spaces")
            return twin.sql(SCORES).merge(rows)

        twin.load("ifc", [samples / f"ifc/{model}.ifczip" for model in MODELS])
        flagged = build(functions).groupby("model")["space_flags"].count()
        scores = twin.evaluate("spaces").scores.set_index("model")
        rounds = [
            build(swapped(functions, seed)).groupby("model").apply(found) for seed in range(SEEDS)
        ]
    results = scores[["rooms", "accuracy", "majority"]].assign(flagged=flagged)
    results = results.join(pd.concat(rounds).groupby("model").mean())
    results.loc["mean"] = results.mean()
    print(results.round(3).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
