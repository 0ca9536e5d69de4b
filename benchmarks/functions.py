"""How well the functions of rooms are suggested, and swapped ones found. Each model is built alone.

python -m benchmarks.functions
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import citytwin
from benchmarks.clusters import MODELS
from benchmarks.inputs import needed_samples

SWAPPED, TOP, SEEDS = 0.05, 0.1, 20
ROOMS = """
    SELECT global_id, suggested_function, confidence, max(score) AS score
    FROM spaces JOIN space_suggestions USING (space_id) LEFT JOIN space_flags USING (space_id)
    GROUP BY ALL ORDER BY ALL
"""


def swapped(functions: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Some rooms get another of the model's functions, each as likely as the next."""
    random = np.random.default_rng(seed)
    wrong = functions.assign(is_swapped=False)
    for row in random.choice(functions.index, round(SWAPPED * len(functions)), replace=False):
        others = sorted(set(functions["function"]) - {functions.at[row, "function"]})
        wrong.loc[row, ["function", "is_swapped"]] = random.choice(others), True
    return wrong


def built_with(twin: citytwin.Twin, functions: pd.DataFrame) -> pd.DataFrame:
    """These rooms, with their places among all of space_flags. One without a flag has no place."""
    functions.to_csv(table := twin.path.with_suffix(".csv"), index=False)
    twin.load("functions", table)
    twin.build("spaces")
    rooms = twin.sql(ROOMS)
    return rooms.assign(place=rooms["score"].rank(method="max", ascending=False)).merge(functions)


def swaps_found(rooms: pd.DataFrame) -> float:
    return float((rooms["place"][rooms["is_swapped"]] <= round(TOP * len(rooms))).mean())


def accuracy(rooms: pd.DataFrame) -> float:
    return float((rooms["suggested_function"] == rooms["function"]).mean())


def scores(twin: citytwin.Twin, functions: pd.DataFrame) -> dict[str, float]:
    rooms = built_with(twin, functions)
    # If a room's own function leaked into its suggestion, shuffled ones would be predicted too.
    shuffled = functions.assign(function=np.random.default_rng(0).permutation(rooms["function"]))
    rounds = [swaps_found(built_with(twin, swapped(functions, seed))) for seed in range(SEEDS)]
    return {
        "rooms": len(rooms),
        "leave-one-out": accuracy(rooms),
        "confidence": rooms["confidence"].mean(),
        "majority": rooms["function"].value_counts(normalize=True).max(),
        "shuffled": accuracy(built_with(twin, shuffled)),
        "swaps in top 10%": float(np.mean(rounds)),
        "flagged without swaps": rooms["score"].count(),
    }


def main() -> None:
    source = needed_samples()
    functions = pd.read_csv(source / "ifc/functions.csv")  # model-labelled from the rooms' names
    found = {}
    for model in MODELS:
        with TemporaryDirectory() as folder, citytwin.open(Path(folder, "rooms.duckdb")) as twin:
            twin.load("ifc", source / f"ifc/{model}.ifczip")
            found[model] = scores(twin, functions[functions["model"] == model])
    results = pd.DataFrame(found).T
    results.loc["mean"] = results.mean()
    print(results.round(3).to_string())


if __name__ == "__main__":
    main()
