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


@dataclass(frozen=True, repr=False)
class Explanation:
    prediction: pd.Series  # its row of floor_predictions
    height: float
    start: float  # the floors from its height alone
    effects: pd.DataFrame  # feature, value, floors: they add up from start to floors_exact
    alike: pd.DataFrame  # the most alike buildings that have a record

    def __repr__(self) -> str:
        row = self.prediction
        record = "no record" if pd.isna(row.recorded_floors) else f"recorded {row.recorded_floors}"
        start = (
            "Knowing nothing" if pd.isna(self.height) else f"Its height, {self.height:.1f} m, alone"
        )
        lines = [
            f"{row.building_id}: predicted {row.floors}, {record}",
            f"{row.confidence:.0%} sure, and 90% sure of {row.floors_low} to {row.floors_high}. "
            f"Method: {row.method}.",
            "",
            f"  {self.start:5.2f}  {start}",
        ]
        large = self.effects["floors"].abs() >= SMALLEST_SHOWN
        lines += [
            f"  {e.floors:+5.2f}  {e.feature}: {e.value}" for e in self.effects[large].itertuples()
        ]
        if not large.all():
            lines.append(f"  {self.effects['floors'][~large].sum():+5.2f}  the other features")
        lines.append(f"  {row.floors_exact:5.2f}  before rounding")
        if len(self.alike):
            alike = self.alike.dropna(axis=1, how="all").round(1).astype(object).fillna("")
            lines += ["", "The most alike buildings with records:", alike.to_string(index=False)]
        return "\n".join(lines)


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
    rows = read_inputs(con)
    is_it = rows["building_id"] == prediction.building_id
    building, recorded = rows[is_it], rows[~is_it & rows["label"].notna()]
    height = float(main_height(building)[0])
    start, moved = effects(read_models(con)[prediction.model, not pd.isna(height)], building)
    alike = recorded.iloc[most_alike(building, recorded, ALIKE_COUNT)]
    shown = alike[["building_id", "area", "year", "units"]].assign(
        height=main_height(alike), recorded_floors=alike["label"].astype(int)
    )
    return Explanation(prediction, height, start, moved, shown.reset_index(drop=True))
