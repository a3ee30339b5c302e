import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import pairwise_distances_argmin
from sklearn.svm import SVC

from fegen.errors import FegenError
from fegen.train.svm.machine import train_machine
from fegen.train.svm.words import bags, learn_vocabulary


@settings(max_examples=10)
@given(st.integers(3, 6), st.integers(0, 1000))
def test_scores_are_those_of_libsvms_own_multiclass_machine(classes, seed):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(500) % classes)
    rows = np.float32(random.normal(size=(classes, 8))[labels] + random.normal(size=(500, 8)))
    machine = train_machine(rows[:200], 2 * labels[:200] + 1, penalty=10)
    theirs = SVC(C=10, gamma=float(machine.gamma)).fit(rows[:200], 2 * labels[:200] + 1)
    np.testing.assert_array_equal(machine.labels, theirs.classes_)
    # A margin within the solver's tolerance of zero may give its vote to either side.
    assert (
        np.mean(abs(machine.scores(rows[200:]) - theirs.decision_function(rows[200:])) < 0.01)
        > 0.99
    )


def test_two_classes_of_one_image_each():
    rows = np.eye(2, dtype=np.float32)
    assert train_machine(rows, np.array([1, 0]), 10).scores(rows).argmax(axis=1).tolist() == [1, 0]


def test_a_bag_counts_each_descriptors_nearest_word():
    random = np.random.default_rng(0)
    vocabulary = np.float32(random.uniform(0, 255, (30, 128)))
    many = random.integers(0, 256, (5000, 128), np.uint8)
    full, empty = bags([many, many[:0]], vocabulary)
    expected = np.bincount(pairwise_distances_argmin(np.float64(many), vocabulary), minlength=30)
    np.testing.assert_allclose(full**2 * 5000, expected, atol=1.01)
    assert not empty.any()


def test_the_vocabulary_is_seeded_and_tighter_than_a_random_choice():
    random = np.random.default_rng(0)
    centres = random.integers(40, 200, (10, 128))
    images = [np.uint8(centres + random.integers(-30, 30, centres.shape)) for _ in range(100)]
    words = learn_vocabulary(images, 40, seed=1)
    np.testing.assert_array_equal(words, learn_vocabulary(images, 40, seed=1))
    errors = np.linalg.norm(centres[:, None] - words, axis=2).min(axis=1)
    assert np.median(errors) < 0.3 * np.linalg.norm(images[0] - centres, axis=1).mean()


def test_more_words_than_features_are_refused():
    with pytest.raises(FegenError, match="5 features in all, too few for 6 words"):
        learn_vocabulary([np.zeros((5, 128), np.uint8)], 6, seed=0)
