"""How well the functions of rooms are suggested, and swapped ones found. Each model is built alone.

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


def swapped(functions: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Some rooms get another of the model's functions, each as likely as the next."""
    random = np.random.default_rng(seed)
    wrong = functions.copy()
    for row in random.choice(wrong.index, round(SWAPPED * len(wrong)), replace=False):
        others = sorted(set(functions["function"]) - {functions.at[row, "function"]})
        wrong.at[row, "function"] = random.choice(others)
    return wrong


def score_model(path: Path, functions: pd.DataFrame, folder: Path) -> dict[str, float]:
    twin, table = citytwin.open(folder / f"{path.stem}.duckdb"), folder / "functions.csv"

    def build(rows: pd.DataFrame) -> None:
        rows.to_csv(table, index=False)
        twin.load("functions", table)
        twin.build("spaces")

    def top(results: str, score: str) -> pd.Series:
        ranked = twin.sql(f"""
            SELECT global_id FROM {results} JOIN spaces USING (space_id)
            GROUP BY global_id ORDER BY max({score}) DESC NULLS LAST, global_id
        """)
        return ranked["global_id"].head(round(TOP * len(functions)))

    twin.load("ifc", path)
    build(functions)
    scores = twin.evaluate("spaces").scores.iloc[0]
    flags = len(twin.sql("FROM space_flags"))
    by_score, by_flag = [], []
    for seed in range(SEEDS):
        build(wrong := swapped(functions, seed))
        planted = wrong.loc[wrong["function"] != functions["function"], "global_id"]
        by_score.append(planted.isin(top("space_suggestions", "mislabel_score")).mean())
        by_flag.append(planted.isin(top("space_flags", "score")).mean())
    return {
        "leave-one-out": scores["accuracy"],
        "majority": scores["majority"],
        "flags before swaps": flags,
        "swaps in top 10% by mislabel_score": float(np.mean(by_score)),
        "by space_flags": float(np.mean(by_flag)),
    }


def main(samples: Path) -> None:
    functions = pd.read_csv(samples / "ifc/functions.csv")  # model-labelled from the rooms' names
    with TemporaryDirectory() as folder:
        scores = {
            model: score_model(
                samples / f"ifc/{model}.ifczip",
                functions[functions["model"] == model],
                Path(folder),
            )
            for model in MODELS
        }
    table = pd.DataFrame(scores).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
