"""Why a building got its floors: the features that moved it, and the buildings most like it."""

import numpy as np
import pandas as pd

from ml.floors.inputs import COLUMNS, EXTRA, is_other, main_height, numbers, predictors
from ml.floors.model import FloorModel
from ml.floors.predict import estimate

ORDERS = 64
# Columns that only mean something together.
TOGETHER = {
    "footprint": ("area", "perimeter", "vertex_count", "width", "length", "convexity"),
    "use": ("use", "use_class"),
    "roof heights": ("height_min", "height_p50", "height_max"),
    "LoD2 model": ("roof_area_lod2", "wall_area_lod2", "volume_lod2"),
    "alike buildings nearby": ("alike_height", "alike_spread", "alike_distance"),
}
HEIGHT_WEIGHT = 4.0  # height says far more about floors than any other feature


def effects(model: FloorModel, building: pd.DataFrame) -> tuple[float, pd.DataFrame]:
    """The floors from its height alone, and what each feature adds to reach floors_exact.

    These are Shapley values: the features are revealed one by one, in many orders. The model
    was trained with features missing, so hiding one needs no stand-in.
    """
    groups = _known_groups(building) if model.trees else {}
    places = np.random.default_rng(0).random((ORDERS, len(groups))).argsort(axis=1)
    shown = places[:, None, :] < np.arange(len(groups) + 1)[:, None]  # order, step, group
    rows = building.iloc[np.zeros(ORDERS * (len(groups) + 1), dtype=int)].reset_index(drop=True)
    rows["height_p70"] = main_height(rows)
    for number, names in enumerate(groups.values()):
        for name in names:
            rows[name] = rows[name].where(shown[:, :, number].ravel())
    _, exact, _ = estimate(model, rows)
    steps = exact.reshape(ORDERS, -1)
    moved = pd.DataFrame(
        {
            "feature": [name.removeprefix(EXTRA) for name in groups],
            "value": [_describe(building, names) for names in groups.values()],
            "floors": np.take_along_axis(np.diff(steps), places, axis=1).mean(axis=0),
        }
    )
    return float(steps[0, 0]), moved.sort_values(
        "floors", key=np.abs, ascending=False, ignore_index=True
    )


def most_alike(building: pd.DataFrame, others: pd.DataFrame, count: int) -> np.ndarray:
    """Positions in `others`, nearest first, by height, size, age, units, roof and use."""
    rows = pd.concat([building, others])
    values = predictors(rows, with_height=True)
    distance = 4.0 * (is_other(rows) != is_other(building))
    for weight, column in (
        (HEIGHT_WEIGHT, np.log(values["height"])),
        (1, np.log(values["area"])),
        (1, np.log1p(values["units"])),
        (1, values["year"]),
        (1, numbers(rows, "ridge_minus_eave")),
        (0.5, values["adjacent_count"]),
    ):
        if not np.isnan(column[0]):
            gap = np.nan_to_num((column - column[0]) / (np.nanstd(column) or 1), nan=1.5)
            distance += (weight * gap) ** 2
    return np.argsort(distance[1:], kind="stable")[:count]


def _known_groups(building: pd.DataFrame) -> dict[str, list[str]]:
    group_of = {name: group for group, names in TOGETHER.items() for name in names}
    groups: dict[str, list[str]] = {}
    for name in building.dropna(axis=1):
        is_input = name in COLUMNS or name.startswith(EXTRA)
        if is_input and name != "height_p70" and not name.endswith("_lod1"):
            groups.setdefault(group_of.get(name, name), []).append(name)
    return groups


def _describe(building: pd.DataFrame, names: list[str]) -> str:
    def text(value: object) -> str:
        return f"{value:.1f}".removesuffix(".0") if isinstance(value, float) else str(value)

    row = building.iloc[0]
    if len(names) == 1:
        return text(row[names[0]])
    return ", ".join(f"{name} {text(row[name])}" for name in names[:2])
