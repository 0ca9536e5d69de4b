from itertools import starmap

import numpy as np
import pandas as pd
import pytest

from ml.floors.study import ablation, errors, tuning
from ml.floors.study.cleaning import reasons_to_drop
from ml.floors.study.collinearity import variance_inflation, ward_clusters
from ml.floors.study.held_out import fitted_storey, ours_and_rules
from ml.floors.study.paper_features import GROUP_OF, as_numbers
from ml.floors.study.ranking import rank_features
from ml.floors.study.regressors import compare_regressors
from ml.floors.study.scores import compared, scores
from ml.floors.study.splits import district_folds, stratified_test_rows
from ml.floors.study.subsets import describe_subsets
from ml.floors.study.trial import Trial

A, B, C = np.array([[1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]], dtype=float)  # uncorrelated


def trial(floors, fold=None, **columns):
    fold = np.arange(len(floors)) % 2 + 1 if fold is None else np.array(fold)
    features = pd.DataFrame(columns, index=range(len(floors)))
    return Trial(features, np.array(floors, dtype=float), fold, fold, seed=0)


def street():
    """One to three floors of 3 m each, and a year that says nothing about them."""
    floors = np.arange(90) % 3 + 1
    year = 1950 + np.arange(90) // 6
    return trial(floors, height_p70=3.0 * floors, height_max=3.0 * floors + 1, year=year)


def judged(recorded, exact, **more):
    predicted = pd.DataFrame({"floors": np.round(exact), "floors_exact": exact} | more)
    return compared(trial(recorded, height_p70=9.0), {"model": predicted})


def test_errors_of_0_0_1_and_3_have_mae_1_and_half_are_right():
    rows = judged(
        [2, 2, 5, 1, 6], [2, 2, 4, 4, 8], floors_low=[2, 1, 4, 3, 7], floors_high=[2, 3, 5, 4, 9]
    )
    low, high = scores(rows).to_dict("records")
    assert (low["buildings"], low["mae"], low["max_error"], low["accuracy"]) == (4, 1, 3, 0.5)
    assert low["rmse"] == pytest.approx(np.sqrt(10 / 4))
    assert (low["interval_coverage"], low["interval_width"]) == (0.75, 2)
    assert (high["band"], high["mae"], high["interval_coverage"]) == ("6+", 2, 0)


def test_unknown_use_counts_as_a_home_and_a_rule_has_no_interval():
    uses = trial([1, 1, 1, 1], use_class=["residential", "mixed", None, "other"])
    result = scores(compared(uses, {"rule": pd.DataFrame({"floors": [1, 1, 1, 2]})}))
    assert result[["scope", "buildings", "mae"]].values.tolist() == [
        ["homes", 3, 0],
        ["others", 1, 1],
    ]
    assert result["interval_coverage"].isna().all()


def test_errors_are_told_by_floor_count_and_cumulatively():
    rows = judged([2, 2, 3, 7], [2, 1, 3, 10])
    by_count = errors.by_floor_count(rows)[["recorded_floors", "mae", "bias"]]
    assert by_count.values.tolist() == [[2, 0.5, -0.5], [3, 0, 0], [7, 3, 3]]
    within = errors.cumulative(rows).query("band == 'all'")[["within", "share"]]
    assert within.values.tolist() == [[0, 0.5], [1, 0.75], [3, 1]]


def test_rounding_2_6_up_overshoots_a_house_of_two_floors():
    result = errors.rounding(judged([2, 3, 3], [2.6, 2.65, 2.3])).set_index("fraction")
    assert result.loc[0.6, ["correct", "one_over", "correct_if_down"]].tolist() == [1, 1, 1]
    assert result.loc[0.3, ["correct", "one_under", "correct_if_up"]].tolist() == [0, 1, 1]


def test_ten_villages_are_dealt_whole_into_five_equal_folds():
    village = np.repeat(np.arange(10), 7)
    fold, side = district_folds(village * 1000.0 + np.tile(np.arange(7) * 100, 10), np.zeros(70))
    assert side == 1000
    assert np.bincount(fold).tolist() == [0, 14, 14, 14, 14, 14]
    assert pd.Series(fold).groupby(village).nunique().eq(1).all()


def test_a_fifth_of_each_height_is_tested():
    height = np.tile([3.0, 3.0, 6.0, 30.0], 25)
    tested = height[stratified_test_rows(height, seed=0)]
    assert pd.Series(tested).value_counts().to_dict() == {3: 10, 6: 5, 30: 5}


@pytest.mark.parametrize(
    ("floors", "height", "net_area", "reason"),
    [
        (2, 6, 200, ""),
        (2, 6, np.nan, ""),
        (2, np.nan, 200, "no height"),
        (49, 150, np.nan, "not 1 to 48 floors"),
        (4, 6, np.nan, "at most 1.5 m a floor"),
        (20, 90, np.nan, ""),
        (20, 91, np.nan, "height unusual for its floors"),
        (2, 6, 19, "net area unusual for its floors"),
        (2, 6, 501, "net area unusual for its floors"),
    ],
)
def test_the_papers_cleaning_names_the_rule_that_fails(floors, height, net_area, reason):
    one = trial([floors], height_p70=height, net_area=net_area, area=100)
    assert reasons_to_drop(one.features, one.floors).tolist() == [reason]


def test_the_second_pass_of_fences_drops_what_the_first_outliers_hid():
    # The upper quartile is 9 m with the two tallest, and 6 m without them.
    rows = trial([2] * 9, height_p70=[6, 6, 6, 6, 6, 6, 9, 30, 30])
    assert (reasons_to_drop(rows.features, rows.floors) != "").tolist() == [False] * 6 + [True] * 3


def test_the_fitted_storey_ignores_a_wrong_record():
    rows = trial([1, 2, 10, 20, 40, 1], height_p70=[4, 8, 40, 80, 160, 60])
    assert fitted_storey(rows) == pytest.approx(4, abs=0.021)


def test_no_model_learns_from_the_fold_that_it_predicts():
    districts = trial([4] * 6 + [3] * 6, fold=[1] * 6 + [2] * 6, height_p70=12.0)
    predictions = ours_and_rules(districts, {}, starmap)
    for model in ("citytwin", "fitted rule"):
        assert predictions[model]["floors"].tolist() == [3] * 6 + [4] * 6
    assert predictions["2.65 m rule"]["floors"].tolist() == [5] * 12


def test_nothing_is_chosen_on_the_papers_test_rows():
    split = Trial(pd.DataFrame(index=range(4)), np.arange(4), np.array([0, 1, 0, 0]), A + 2, 0)
    assert split.for_choosing().floors.tolist() == [0, 2, 3]
    assert split.for_choosing().fold.tolist() == [3, 1, 1]


def test_categories_and_gaps_are_filled_from_the_training_rows():
    train = trial([1, 3, 8], roof_shape=["slanted", "slanted", "flat"], year=[1900, 1910, 2000])
    test = pd.DataFrame({"roof_shape": ["flat", "dome"], "year": [np.nan, 1980]})
    assert as_numbers(test, train, ["roof_shape", "year"]).values.tolist() == [[8, 1910], [2, 1980]]
    assert len(GROUP_OF) == 25


def test_each_regressor_learns_three_metres_a_floor():
    rows = street()
    result = scores(compared(rows, compare_regressors(rows, starmap)))
    assert result.set_index("model")["accuracy"].to_dict() == {
        "random forest": 1,
        "gradient boosting": 1,
        "linear SVR": 1,
    }


def test_every_method_ranks_an_idle_feature_last_and_ward_keeps_one_of_two_heights():
    ranks = rank_features(street())
    assert ranks.query("feature == 'year'")["rank"].tolist() == [3] * 5
    assert ranks.query("method == 'Pearson'")["value"].tolist() == pytest.approx([1, 1, 0])
    ward = describe_subsets(street(), ranks)[0].query("subset == 'Ward'")
    assert ward["feature"].str.partition("_")[0].tolist() == ["height", "year"]
    assert ward["vif"].tolist() == pytest.approx([1, 1])


def test_vif_is_2_where_half_the_variance_is_shared_and_infinite_for_a_copy():
    assert variance_inflation(pd.DataFrame({"a": A, "ab": A + B, "c": C})) == pytest.approx(
        [2, 2, 1]
    )
    copies = variance_inflation(pd.DataFrame({"a": A, "twice": 2 * A, "c": C}))
    assert copies == pytest.approx([np.inf, np.inf, 1])


def test_ward_first_joins_a_feature_to_its_negative():
    clusters, merges = ward_clusters(pd.DataFrame({"a": A, "b": B, "minus_a": -A}))
    assert clusters["a"] == clusters["minus_a"] != clusters["b"]
    assert merges.loc[0, ["left_feature", "right_feature"]].tolist() == ["a", "minus_a"]
    assert merges["distance"].tolist() == pytest.approx([0, np.sqrt(4 / 3)])


def test_a_group_alone_is_as_good_as_what_it_knows():
    result = scores(compared(street(), ablation.each_group_alone(street(), starmap)))
    assert result.set_index("model")["accuracy"].to_dict() == pytest.approx(
        {"all": 1, "only cadastral": 1 / 3, "only LoD1": 1, "none": 1 / 3}
    )


def test_draws_start_with_the_defaults_and_never_repeat():
    draws = tuning.draw_settings(75, seed=0)
    assert draws[0] == {}
    assert len({tuple(each.items()) for each in draws}) == 76


def test_a_lower_rmse_does_not_win_with_fewer_right_answers():
    results = pd.DataFrame({"rmse": [0.5, 0.3, 0.4, 0.45], "accuracy": [0.8, 0.7, 0.8, 0.9]})
    assert tuning.winner(results) == 2
