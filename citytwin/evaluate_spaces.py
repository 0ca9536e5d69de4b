"""Score the clusters and suggestions of rooms against their functions, a model at a time."""

import textwrap
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from warehouse.errors import CitytwinError
from warehouse.messages import Progress
from warehouse.schema import refuse_own_tables, replace_table
from warehouse.sql import scalar

ROOMS = """
    SELECT model, function, origin, cluster_id, suggested_function
    FROM spaces JOIN space_functions USING (space_id) JOIN space_suggestions USING (space_id)
    LEFT JOIN space_clusters USING (space_id)
    WHERE function IS NOT NULL
"""
SHARES = ["purity", "ari", "nmi", "accuracy", "majority"]
HEADINGS = {"ari": "ARI", "nmi": "NMI", "accuracy": "leave-one-out"}
MOST_MODELS_SHOWN = 40
WIDTH = 96
METHOD = (
    "Leave-one-out is the accuracy of space_suggestions, where each room is predicted by a "
    "classifier fitted without its function. Majority is the accuracy of always naming the "
    "model's commonest function."
)
BY_NAME = (
    "Where no table is loaded, each distinct name counts as a function, so that 'wc' and 'toilet' "
    "differ. For fairer scores, group them with: citytwin load DB functions FILE"
)


@dataclass(frozen=True, repr=False, eq=False)
class SpacesReport:
    """What an evaluation of rooms found. It prints as the command line prints it."""

    scores: pd.DataFrame  # as in space_scores
    notes: list[str]

    def __repr__(self) -> str:
        scores = self.scores.set_index("model").drop(columns="run_id")
        shown = scores.head(MOST_MODELS_SHOWN).astype(object)
        if len(scores) > 1:
            counts = dict.fromkeys(scores.columns, "")
            shown.loc[f"mean of {len(scores):,}"] = counts | scores[SHARES].mean().to_dict()
        shown[SHARES] = shown[SHARES].astype(float)
        shown = shown.rename(columns=HEADINGS).rename_axis(index=None, columns="model")
        table = shown.to_string(float_format="{:.3f}".format, na_rep="-")
        notes = [textwrap.fill(note, WIDTH) for note in self.notes]
        title = "Rooms that have a function, against their clusters and suggestions."
        return "\n".join([title, "", table, "", *notes, "Stored in space_scores."])


def evaluate_spaces(con: DuckDBPyConnection, progress: Progress) -> SpacesReport:
    """Call it inside a write transaction, on a warehouse whose build is current."""
    progress("Scoring rooms", 0)
    rooms = con.sql(ROOMS).df()
    if rooms.empty:
        raise CitytwinError(
            "No room has a name or a function to score against. Give some with: citytwin load DB "
            "functions FILE"
        )
    scores = pd.DataFrame({"model": model} | _scores(its) for model, its in rooms.groupby("model"))
    scores["run_id"] = scalar(con, "SELECT max(run_id) FROM runs")
    refuse_own_tables(con, ["space_scores"])
    replace_table(con, "space_scores", pa.Table.from_pandas(scores))
    return SpacesReport(scores, [METHOD, *[BY_NAME] * bool((rooms["origin"] == "name").any())])


def _scores(rooms: pd.DataFrame) -> dict[str, object]:
    functions, suggested = rooms["function"], rooms["suggested_function"]
    clusters = rooms["cluster_id"].fillna(0)  # rooms that could not be clustered count as one
    sizes = functions.groupby(clusters).value_counts()
    return {
        "rooms": len(rooms),
        "functions": functions.nunique(),
        "clusters": clusters.nunique(),
        "purity": sizes.groupby(level=0).max().sum() / len(rooms),
        "ari": adjusted_rand_score(functions, clusters),
        "nmi": normalized_mutual_info_score(functions, clusters),
        "accuracy": (suggested == functions).mean() if suggested.notna().any() else float("nan"),
        "majority": functions.value_counts().max() / len(rooms),
    }
