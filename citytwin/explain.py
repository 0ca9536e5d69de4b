"""One building's prediction, explained."""

from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from ml.floors.explain import effects, most_alike
from ml.floors.inputs import main_height
from transforms.buildings.floor_inputs import read_inputs, read_models
from warehouse.errors import CitytwinError
from warehouse.loading.ids import id_keys

ALIKE_COUNT = 5
SMALLEST_SHOWN = 0.02  # floors
LIKENED_BY = ["area", "year", "units", "use_class", "ridge_minus_eave", "adjacent_count"]


@dataclass(frozen=True, repr=False)
class Explanation:
    prediction: pd.Series  # its row of floor_predictions
    height: float
    start: float  # the floors from its height alone
    effects: pd.DataFrame  # feature, value, floors: they add up from start to floors_exact
    alike: pd.DataFrame  # the most alike buildings that have a record

    @property
    def basis(self) -> str:
        """What `start` rests on."""
        if pd.isna(self.height):
            return "Knowing nothing"
        return f"Its height, {self.height:.1f} m, alone"

    def main_effects(self, most: int | None = None) -> list[tuple[str, float]]:
        """The effects in words, with the small ones summed."""
        large = self.effects["floors"].abs() >= SMALLEST_SHOWN
        large &= large.cumsum() <= (most or len(large))
        named = [(f"{e.feature}: {e.value}", e.floors) for e in self.effects[large].itertuples()]
        if not large.all():
            named.append(("the other features", self.effects["floors"][~large].sum()))
        return named

    def __repr__(self) -> str:
        row = self.prediction
        record = "no record" if pd.isna(row.recorded_floors) else f"recorded {row.recorded_floors}"
        lines = [
            f"{row.building_id}: predicted {row.floors}, {record}",
            f"{row.confidence:.0%} sure, and 90% sure of {row.floors_low} to {row.floors_high}. "
            f"Method: {row.method}.",
            "",
            f"  {self.start:5.2f}  {self.basis}",
        ]
        lines += [f"  {floors:+5.2f}  {cause}" for cause, floors in self.main_effects()]
        lines.append(f"  {row.floors_exact:5.2f}  before rounding")
        if len(self.alike):
            alike = self.alike.dropna(axis=1, how="all").round(1).astype(object).fillna("")
            lines += ["", "The most alike buildings with records:", alike.to_string(index=False)]
        return "\n".join(lines)


class Explainer:
    """The models and their inputs, read once to explain many buildings."""

    def __init__(self, con: DuckDBPyConnection) -> None:
        self._rows, self._models = read_inputs(con), read_models(con)
        recorded = self._rows[self._rows["label"].notna()]
        self._traits = recorded[LIKENED_BY].assign(height_p70=main_height(recorded))

    def explain(self, prediction: pd.Series) -> Explanation:
        """`prediction` is a row of floor_predictions that has floors."""
        building = self._rows[self._rows["building_id"] == prediction.building_id]
        height = float(main_height(building)[0])
        start, moved = effects(self._models[prediction.model, not pd.isna(height)], building)
        others = self._traits.drop(building.index, errors="ignore")
        traits = building[LIKENED_BY].assign(height_p70=height)
        alike = self._rows.loc[others.index[most_alike(traits, others, ALIKE_COUNT)]]
        shown = alike[["building_id", "area", "year", "units"]].assign(
            height=main_height(alike), recorded_floors=alike["label"].astype(int)
        )
        return Explanation(prediction, height, start, moved, shown.reset_index(drop=True))


def explain(con: DuckDBPyConnection, building_id: str) -> Explanation:
    found = con.execute(
        """SELECT floor_predictions.* FROM floor_predictions JOIN buildings USING (building_id)
        WHERE id_key = ?""",
        id_keys(pa.array([building_id.strip()])).to_pylist(),
    ).df()
    if found.empty:
        raise CitytwinError(f"No building has the id {building_id}. See the table buildings.")
    prediction = found.iloc[0]
    if pd.isna(prediction.floors):
        raise CitytwinError(
            f"{building_id} has no height, so no floors. Load points, or map a height column."
        )
    return Explainer(con).explain(prediction)
