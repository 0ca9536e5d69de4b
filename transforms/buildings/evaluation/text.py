"""A study's tables as a few aligned lines. The warehouse has the rest."""

import json
import textwrap
from collections.abc import Iterable, Sequence

import pandas as pd

from transforms.buildings.evaluation.store import Tables

WIDTH = 100
SHOWN = 10  # features
TITLES = {
    "models": "The paper's regressors",
    "features": "Features",
    "curves": "Validation curves",
    "tune": "Tuning",
    "ablation": "Ablation by group of features",
}
MEASURES = {  # column: heading, format
    "buildings": ("n", ","),
    "accuracy": ("right", ".1%"),
    "mae": ("MAE", ".2f"),
    "rmse": ("RMSE", ".2f"),
    "max_error": ("max", ".0f"),
    "interval_coverage": ("in 90%", ".1%"),
    "interval_width": ("width", ".2f"),
}


def describe(study: str, notes: Sequence[str], tables: Tables) -> list[str]:
    lines = ["", TITLES[study]] if study in TITLES else []
    for note in notes:
        lines += textwrap.wrap(note, WIDTH, initial_indent="  ", subsequent_indent="    ")
    for name, frame in tables.items():
        if name in SHOWN_AS:
            lines += ["", *SHOWN_AS[name](frame)]
    return lines


def _scores(scores: pd.DataFrame) -> list[str]:
    measures = {name: shown for name, shown in MEASURES.items() if scores[name].count()}
    names = ["model", "features"] if scores["features"].nunique() > 1 else ["model"]
    rows = [["buildings", "floors", *names, *(heading for heading, _ in measures.values())]]
    groups = scores.groupby(["scope", "with_height", "band"], sort=False)
    for (scope, with_height, band), group in groups:
        labels = [scope if with_height else f"{scope}, no height", band]
        for row in group.to_dict("records"):
            figures = (
                "" if pd.isna(row[n]) else format(row[n], f) for n, (_, f) in measures.items()
            )
            rows.append([*labels, *(row[name] for name in names), *figures])
            labels = ["", ""]
    return _aligned(rows, texts=2 + len(names))


def _ranks(ranks: pd.DataFrame) -> list[str]:
    methods = list(ranks["method"].unique())
    values = ranks.pivot(index="feature", columns="method", values="value")[methods]
    best = ranks.groupby("feature")["rank"].mean().nsmallest(SHOWN).index
    rows = ([name, *(f"{value:.3f}" for value in values.loc[name])] for name in best)
    return _aligned([["by mean rank", *methods], *rows], texts=1)


def _subsets(members: pd.DataFrame) -> list[str]:
    rows = [
        [subset, str(len(vif)), str((vif > 5).sum()), f"{vif.max():.1f}"]
        for subset, vif in members.groupby("subset", sort=False)["vif"]
    ]
    ward = "Ward: " + ", ".join(members.loc[members["subset"] == "Ward", "feature"])
    return [
        *_aligned([["subset", "features", "VIF over 5", "largest VIF"], *rows], texts=1),
        *textwrap.wrap(ward, WIDTH, initial_indent="  ", subsequent_indent="    "),
    ]


def _curves(points: pd.DataFrame) -> list[str]:
    rows = [
        [setting, "  ".join(f"{p.value:>5g}: {p.rmse:.3f}" for p in curve.itertuples())]
        for setting, curve in points.groupby("setting", sort=False)
    ]
    return _aligned([["setting", "value: held-out RMSE"], *rows], texts=2)


def _tuning(draws: pd.DataFrame) -> list[str]:
    defaults, chosen = draws.iloc[0], draws[draws["chosen"]].iloc[0]
    rows = [
        [name, f"{row['rmse']:.3f}", f"{row['accuracy']:.1%}"]
        for name, row in (("defaults", defaults), (f"chosen of {len(draws)}", chosen))
    ]
    settings = ", ".join(f"{k}={v}" for k, v in json.loads(chosen["settings"]).items())
    return [
        *_aligned([["settings", "RMSE", "right"], *rows], texts=1),
        *textwrap.wrap(settings, WIDTH, initial_indent="  ", subsequent_indent="  "),
    ]


def _aligned(rows: Iterable[Sequence[str]], texts: int) -> list[str]:
    """The first `texts` columns to the left, and the figures after them to the right."""
    columns = [
        [(cell.ljust if i < texts else cell.rjust)(max(map(len, column))) for cell in column]
        for i, column in enumerate(zip(*rows, strict=True))
    ]
    return ["  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True)]


SHOWN_AS = {
    "floor_scores": _scores,
    "floor_feature_ranks": _ranks,
    "floor_feature_subsets": _subsets,
    "floor_validation_curves": _curves,
    "floor_tuning_draws": _tuning,
}
