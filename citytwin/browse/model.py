"""How good the floor model is: by an evaluation, or else by the build's own predictions."""

from dataclasses import dataclass

import pandas as pd
from duckdb import DuckDBPyConnection

from citytwin.browse.state import reading
from citytwin.twin import Twin
from ml.floors.rule import MOST_FLOORS
from ml.floors.study.collinearity import CUT
from ml.floors.study.held_out import FITTED_RULE, OURS, PAPER_RULE
from warehouse.schema import existing_tables
from warehouse.sql import literal

BUILD = "build"  # in place of a protocol: the build's out-of-fold predictions
MODELS = (OURS, FITTED_RULE, PAPER_RULE)
CLUSTER_CUT = CUT
BANDS = {"1-5": "1 to 5 floors", "6+": "6 or more floors"}
OF_BUILD = f"""
    SELECT predicted.*, NULL::INTEGER AS fitted_rule_floors,
        if(use_class = 'other', 'others', 'homes') AS scope
    FROM floor_predictions AS predicted JOIN building_features USING (building_id)
    WHERE recorded_floors BETWEEN 1 AND {MOST_FLOORS}
"""


@dataclass(frozen=True)
class Agreement:
    """One kind of building. Each frame but `calibration` has a column `model`."""

    overall: pd.DataFrame
    by_band: pd.DataFrame
    by_count: pd.DataFrame
    cumulative: pd.DataFrame
    calibration: pd.DataFrame
    interval_coverage: float


def sources(twin: Twin) -> dict[str, str | None]:
    """The protocols that have results, the best first, each with a caveat if it is out of date."""
    with reading(twin) as con:
        tables, found = existing_tables(con), {}
        if "floor_evaluations" in tables:
            found = dict(
                con.execute("""
                    SELECT protocol, if(
                        (SELECT max(loaded_at) FROM sources
                         WHERE kind NOT IN ('cad', 'ifc', 'functions')) > evaluated_at,
                        strftime(evaluated_at, 'Files were loaded after this evaluation of %x.'),
                        NULL
                    )
                    FROM floor_evaluations WHERE study = 'headline' ORDER BY protocol
                """).fetchall()
            )
        return found | ({BUILD: None} if "floor_predictions" in tables else {})


def agreement(twin: Twin, source: str) -> dict[str, Agreement]:
    """By kind of building. Those with and without a height are never pooled: rules need one."""
    held_out = f"FROM floor_held_out WHERE protocol = {literal(source)}"
    with reading(twin) as con:
        scored = con.sql(f"""
            SELECT
                if(scope = 'homes', 'Homes', 'Other buildings')
                    || if(rule_floors IS NULL, ' without a height', '') AS kind,
                recorded_floors, floors, rule_floors, fitted_rule_floors,
                least(floor(confidence * 10), 9) AS tenth,
                count(*) AS buildings,
                sum(confidence) AS confidence,
                count_if(recorded_floors BETWEEN floors_low AND floors_high) AS inside
            FROM ({OF_BUILD if source == BUILD else held_out})
            WHERE floors IS NOT NULL
            GROUP BY ALL
        """).df()
    return {str(kind): _agreement(rows) for kind, rows in scored.groupby("kind")}


def studies(twin: Twin, protocol: str) -> dict[str, pd.DataFrame]:
    """`ranks`, `linkage` and `ablation`, each empty until its study has run."""
    with reading(twin) as con:
        ranks = _of_protocol(con, "floor_feature_ranks", protocol)
        linkage = _of_protocol(con, "floor_feature_linkage", protocol)
        scores = _of_protocol(con, "floor_scores", protocol)
    if len(scores):
        scores = scores[scores["study"] == "ablation"]
        sums = {name: scores[name] * scores["buildings"] for name in ("accuracy", "mae")}
        scores = _means(scores.assign(**sums), ["model", "features"], list(sums))
    return {
        "ranks": ranks,
        "linkage": feature_tree(linkage) if len(linkage) else linkage,
        "ablation": scores,
    }


def feature_tree(linkage: pd.DataFrame) -> pd.DataFrame:
    """A row a node, from its own place and distance to its parent's. Leaves name a feature."""
    merges = {merge.node: merge for merge in linkage.itertuples()}
    nodes: list[dict[str, object]] = []
    leaves: list[str] = []

    def place(node: int, feature: str) -> tuple[float, float]:
        if node not in merges:
            leaves.append(feature)
            return len(leaves), 0.0
        merge = merges[node]
        sides = [(merge.left_node, merge.left_feature), (merge.right_node, merge.right_feature)]
        places = [place(*side) for side in sides]
        middle = (places[0][0] + places[1][0]) / 2
        for (_, name), (at, distance) in zip(sides, places, strict=True):
            own = {"feature": name, "place": at, "distance": distance}
            nodes.append(own | {"parent_place": middle, "parent_distance": merge.distance})
        return middle, merge.distance

    place(max(merges), "")
    return pd.DataFrame(nodes)


def _of_protocol(con: DuckDBPyConnection, table: str, protocol: str) -> pd.DataFrame:
    if table not in existing_tables(con):
        return pd.DataFrame()
    return con.sql(f"FROM {table} WHERE protocol = {literal(protocol)}").df()


def _agreement(tally: pd.DataFrame) -> Agreement:
    """A row of the tally stands for `buildings` alike ones, so that a city takes no longer."""
    names = {"floors": OURS, "fitted_rule_floors": FITTED_RULE, "rule_floors": PAPER_RULE}
    rows = tally.rename(columns=names).melt(
        ["recorded_floors", "buildings"], list(MODELS), "model", "predicted"
    )
    rows = rows.dropna().astype({"predicted": int})
    off = (rows["predicted"] - rows["recorded_floors"]).abs()
    rows = rows.assign(
        within=off,
        band=(rows["recorded_floors"] <= 5).map({True: BANDS["1-5"], False: BANDS["6+"]}),
        accuracy=(off == 0) * rows["buildings"],
        mae=off * rows["buildings"],
    )
    sizes = rows.pivot_table("buildings", "within", "model", "sum", fill_value=0)
    shares = sizes.reindex(range(off.max() + 2), fill_value=0).cumsum() / sizes.sum()
    right = (tally["floors"] == tally["recorded_floors"]) * tally["buildings"]
    return Agreement(
        overall=_means(rows, ["model"], ["accuracy", "mae"]),
        by_band=_means(rows, ["model", "band"], ["accuracy", "mae"]),
        by_count=_means(rows, ["model", "recorded_floors"], ["accuracy", "mae"]),
        cumulative=shares.stack().rename("share").reset_index(),
        calibration=_means(tally.assign(accuracy=right), ["tenth"], ["confidence", "accuracy"]),
        interval_coverage=tally["inside"].sum() / tally["buildings"].sum(),
    )


def _means(rows: pd.DataFrame, keys: list[str], sums: list[str]) -> pd.DataFrame:
    totals = rows.groupby(keys, as_index=False)[["buildings", *sums]].sum()
    return totals.assign(**{name: totals[name] / totals["buildings"] for name in sums})
