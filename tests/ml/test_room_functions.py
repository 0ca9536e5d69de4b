"""The classifier of functions, on made-up points."""

import numpy as np
import pytest

from ml.spaces import functions
from ml.spaces.functions import PLAIN, Classifier, Rooms, choose_examples, mislabel_scores
from transforms.spaces.space_suggestions import judge_model


@pytest.mark.parametrize("seed", range(5))
def test_leave_one_out_is_a_fit_without_the_room_whatever_its_label(seed):
    random = np.random.default_rng(seed)
    rooms = Rooms(random.normal(size=(30, 6)), random.normal(size=(30, 3)))
    labels = random.permutation(30) % 3
    whole = Classifier(rooms, labels)
    labels[0] = (labels[0] + 1) % 3
    assert Classifier(rooms, labels).held_out[0] == pytest.approx(whole.held_out[0])
    without = Classifier(rooms.at(np.arange(1, 30)), labels[1:])
    # Only the mean distance, which sets the scale, still counts the room.
    assert without.predict(rooms.at([0]))[0] == pytest.approx(whole.held_out[0], abs=0.03)


def test_identical_rooms_with_the_same_wrong_label_do_not_vouch_for_each_other():
    points = np.repeat([[0.0], [1.0]], 20, axis=0)
    labels = np.array([1, 1] + [0] * 18 + [1] * 20)
    chances = Classifier(Rooms(points, points), labels).held_out
    scores = mislabel_scores(chances, np.eye(2)[labels], np.bincount(labels)[labels] - 1)
    assert np.flatnonzero(scores > 0.9).tolist() == [0, 1]


def test_two_examples_give_no_sure_answer():
    points = np.array([[0.0], [1.0]])
    assert Classifier(Rooms(points, points), np.array([0, 1])).held_out.max() == 0.5


def test_a_sample_keeps_the_rare_functions(monkeypatch):
    monkeypatch.setattr(functions, "MOST_EXAMPLES", 10)
    labels = np.array([0] * 100 + [1] * 2)
    assert np.bincount(labels[choose_examples(labels, 0)]).tolist() == [8, 2]


def test_a_name_that_shares_a_word_is_no_mislabel_but_a_tables_word_is():
    features = dict.fromkeys(PLAIN, np.repeat([10.0, 50.0], 20))
    names = np.array(["team office"] * 2 + ["head office"] * 18 + ["team office"] * 20)
    from_table = np.arange(40) == 0
    found = judge_model(features, np.full(40, None), names, from_table, seed=0)
    assert np.flatnonzero(found["mislabel_score"] > 0.9).tolist() == [0]
