"""The floor model, on synthetic buildings."""

import json
from itertools import starmap

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.floors import predict, summary
from ml.floors.model import FloorModel
from ml.floors.predict import fit_models, predict_floors
from ml.floors.rule import HeightRule
from ml.floors.summary import interval, record_doubt, unrounded


def houses(count, seed=0):
    """Storeys are 3.8 m before 1940 and 2.7 m after, so no one rule fits."""
    random = np.random.default_rng(seed)
    floors, year = random.integers(1, 7, count), random.integers(1900, 2000, count)
    height = floors * np.where(year < 1940, 3.8, 2.7) + random.normal(0, 0.2, count)
    features = pd.DataFrame(
        {"height_p70": height, "year": year, "area": random.uniform(50, 200, count)}
    )
    return features, floors.astype(float)


def likeliest(model, features):
    return model.probabilities(features).argmax(axis=1) + 1


def test_boosting_learns_what_the_rule_cannot_despite_wrong_records():
    features, floors = houses(1000)
    floors[::10] = np.random.default_rng(1).integers(1, 30, 100)
    model = FloorModel.fit(features, floors, with_height=True, seed=0)
    test, truth = houses(500, seed=2)
    assert (likeliest(model, test) == truth).mean() > 0.95
    assert (likeliest(FloorModel(model.rule), test) == truth).mean() < 0.8


def test_a_tower_far_taller_than_any_record_gets_its_floors():
    random = np.random.default_rng(0)
    floors = random.integers(1, 6, 600).astype(float)
    features = pd.DataFrame({"height_p70": 3 * floors + 1.5 + random.normal(0, 0.2, 600)})
    model = FloorModel.fit(features, floors, with_height=True, seed=0)
    assert likeliest(model, pd.DataFrame({"height_p70": [61.5, 121.5]})) == pytest.approx(
        [20, 40], abs=1
    )


def test_the_fitted_rule_finds_the_storey_and_the_roof_despite_outliers():
    floors = np.tile(np.arange(1.0, 6), 20)
    height = 3.1 * floors + 2
    height[:10] = 80
    rule = HeightRule.fit(height, floors, np.zeros(100, bool))
    assert (rule.storey, rule.roof) == pytest.approx((3.1, 2.0), abs=0.11)


def test_a_buildings_own_record_cannot_change_its_prediction():
    features, floors = houses(300)
    folds = 1 + np.arange(300) % 5

    def predicted(labels):
        models = fit_models(features, labels, folds, 0, starmap)
        return predict_floors(models, features, labels, folds, starmap).drop(columns="record_doubt")

    before, after = predicted(floors), predicted(np.where(folds == 1, 1, floors))
    pd.testing.assert_frame_equal(before[folds == 1], after[folds == 1], check_exact=True)
    assert not before[folds == 2].equals(after[folds == 2])


def test_a_sample_of_many_records_has_the_tallest_and_none_of_its_own_fold(monkeypatch):
    monkeypatch.setattr(predict, "MOST_RECORDS", 200)
    monkeypatch.setattr(FloorModel, "fit", lambda features, *_: features)
    features, floors = houses(5000)
    features.loc[[7, 8], "height_p70"] = 90, 100
    features.loc[2000:, "height_p70"] = np.nan
    folds = 1 + np.arange(5000) % 5
    shown = fit_models(features, floors, folds, 0, starmap)
    for (number, with_height), rows in shown.items():
        assert len(rows) == 200
        assert number not in folds[rows.index]
        assert rows["height_p70"].notna().all() == with_height
    assert {7, 8} <= set(shown[1, True].index)


def test_a_model_survives_json():
    features, floors = houses(200)
    model = FloorModel.fit(features, floors, with_height=True, seed=0)
    copy = FloorModel.from_dict(json.loads(json.dumps(model.to_dict())))
    np.testing.assert_array_equal(copy.probabilities(features), model.probabilities(features))


@given(st.lists(st.floats(0.001, 1), min_size=1, max_size=12))
def test_the_interval_is_the_shortest_with_the_prediction_and_90_percent(weights):
    chances = np.array([weights]) / sum(weights)
    floors = chances.argmax(axis=1) + 1
    [low], [high] = interval(chances, floors)
    assert low <= floors[0] <= high
    assert chances[0, low - 1 : high].sum() > 0.9 - 1e-9
    shorter = range(max(floors[0] - (high - low), 0), floors[0])
    assert all(chances[0, i : i + high - low].sum() < 0.9 + 1e-9 for i in shorter)
    assert abs(unrounded(chances, floors)[0] - floors[0]) <= 0.5


def test_doubt_grows_as_a_record_gets_less_probable():
    chances = np.tile([0.01, 0.1, 0.85, 0.04], (4, 1))
    doubt = record_doubt(chances, np.array([3.0, 2, 1, 9]), np.zeros(4, bool))
    assert doubt[0] < 0.05 < doubt[1] < doubt[2] < doubt[3] == 1


def test_a_spread_of_tall_counts_beats_a_slightly_likelier_single_floor():
    chances = np.array([[0.25, 0.02, 0.08, 0.2, 0.24, 0.21], [0.6, 0.1, 0.1, 0.1, 0.05, 0.05]])
    assert summary.likeliest(chances).tolist() == [5, 1]
