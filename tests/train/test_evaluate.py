import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn import metrics

from fegen import FegenError, load_camera, open_store
from fegen.train.classification import ClassReport
from fegen.train.confusion import count, rates
from fegen.train.runs import load_model
from fegen.train.segmentation import score_store
from fegen.train.tables import markdown
from tests.train.painted import (
    CLASSES,
    ByColour,
    disc_store,
    refusal,
    succeeds,
    swatch,
    write_store,
    write_video,
)


@given(st.integers(0, 10**6))
def test_rates_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth, predicted = rng.choice([0, 1, 2, 255], 200), rng.choice([0, 1, 3], 200)
    found = rates(count(truth, predicted, 5))
    pair = truth[truth != 255], predicted[truth != 255]
    each = {"labels": range(4), "average": None}
    recall = metrics.recall_score(*pair, **each, zero_division=np.nan)
    negatives = metrics.multilabel_confusion_matrix(*pair, labels=range(5))[:, 0]
    np.testing.assert_allclose(found.iou, [*metrics.jaccard_score(*pair, **each), np.nan])
    np.testing.assert_allclose(found.f1, [*metrics.f1_score(*pair, **each), np.nan])
    np.testing.assert_allclose(found.true_positive_rate, [*recall, np.nan])
    np.testing.assert_allclose(found.true_negative_rate, negatives[:, 0] / negatives.sum(1))


@given(st.integers(0, 10**6))
def test_accuracies_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    scores, truth = rng.random((40, 6)), rng.integers(6, size=40)
    report = ClassReport.of(scores, truth, list("abcdef"))
    assert report.top1 == metrics.accuracy_score(truth, scores.argmax(1))
    assert report.top3 == metrics.top_k_accuracy_score(truth, scores, k=3, labels=range(6))


def test_the_command_reports_the_mean_over_all_labelled_pixels(segmenter, discs_test, tmp_path):
    table = succeeds("evaluate", segmenter, discs_test, "--json", tmp_path / "new" / "a.json")
    report = json.loads((tmp_path / "new" / "a.json").read_text())
    model, store = load_model(segmenter), open_store(discs_test)
    truth = np.array([sample.semantic for sample in store])
    predicted = np.array([model.segment(sample.image) for sample in store])
    expected = metrics.jaccard_score(truth[truth != 255], predicted[truth != 255], average="macro")
    assert report["mean_iou"] == pytest.approx(expected)
    assert f"{100 * expected:.1f}" in table
    assert sum(band["pixels"] for band in report["by_field_angle"]) == (truth != 255).sum()


def test_errors_show_at_their_field_angle(tmp_path):
    camera = load_camera("dome", (64, 64))
    wrong = camera.rays()[..., 2] < np.cos(np.radians(60))
    image = np.full((64, 64, 3), (230, 40, 40), np.uint8)
    mask = np.where(wrong, 2, 1).astype(np.uint8)
    store = write_store(tmp_path, [(image, mask)], CLASSES, camera)
    bands = score_store(ByColour(), store).to_dict()["by_field_angle"]
    found = {band["degrees"][0]: band["mean_iou"] for band in bands}
    assert found == {0: 1, 15: 1, 30: 1, 45: 1, 60: 0, 75: 0, 90: 0}


def test_classes_match_by_name_and_unlabelled_ones_are_background(tmp_path):
    store = disc_store(tmp_path, classes=("background", "green"))
    assert score_store(ByColour(), store).mean_iou == 1
    with pytest.raises(FegenError, match=r"does not know.*green"):
        score_store(ByColour(("background", "red")), store)


def test_dewarping_maps_labels_back_to_their_pixels(tmp_path):
    store = disc_store(tmp_path, count=2, camera="gopro", size=(320, 240))
    assert 0.96 < score_store(ByColour(), store, dewarp=True).mean_iou < 1


def test_dewarping_loses_the_rim_of_a_wide_lens(tmp_path):
    camera = load_camera("dome", (128, 128))
    red = np.full((128, 128, 3), (230, 40, 40), np.uint8), np.ones((128, 128), np.uint8)
    store = write_store(tmp_path, [red], CLASSES, camera)
    bands = score_store(ByColour(), store, dewarp=True).to_dict()["by_field_angle"]
    assert [band["iou"][1] for band in bands[:4]] == [1, 1, 1, 1]
    assert bands[-1]["iou"][1] == 0


def test_a_classifier_is_scored_on_a_store(classifier, swatches, tmp_path):
    outputs = "--json", tmp_path / "a.json", "--plot", tmp_path / "a.png"
    assert "12/12" in succeeds("evaluate", classifier, swatches, *outputs)
    assert json.loads((tmp_path / "a.json").read_text())["top1"] == 1
    assert Image.open(tmp_path / "a.png").width > 300


def test_a_classifier_is_scored_on_photographs_and_video(classifier, tmp_path):
    rng = np.random.default_rng(0)

    def bordered(name):
        return np.pad(swatch(rng, name, (40, 40)), ((20, 20), (60, 60), (0, 0)), constant_values=6)

    for name in "red", "green":
        (tmp_path / name).mkdir()
    Image.fromarray(bordered("red")).save(tmp_path / "red" / "a.png")
    Image.fromarray(bordered("green")).save(tmp_path / "red" / "misfiled.png")
    write_video(tmp_path / "green" / "clip.avi", [bordered("green") for _ in range(5)])
    table = succeeds("evaluate", classifier, tmp_path, "--every", 2)
    assert "1/2" in table and "3/3" in table and "4/5" in table
    (tmp_path / "green" / "broken.mp4").write_text("no video")
    assert "broken.mp4 is not a video" in refusal("evaluate", classifier, tmp_path)
    assert "in no class's folder" in refusal("evaluate", classifier, tmp_path / "red")


def test_the_wrong_kind_of_data_is_refused(segmenter, classifier, swatches, discs_test):
    assert "no semantic labels" in refusal("evaluate", segmenter, swatches)
    assert "no class labels" in refusal("evaluate", classifier, discs_test)
    assert "--augment none" in refusal("evaluate", segmenter, discs_test / "images")
    assert "for segmenters" in refusal("evaluate", classifier, swatches, "--dewarp")


def test_class_names_stay_text(tmp_path):
    names = ["a|b\n<i>", r"$\nonsense$", "c"]
    assert markdown(["x"], [names[:1]]).splitlines()[2] == r"| a\|b \<i> |"
    ClassReport.of(np.eye(3), [0, 1, 2], names).plot(tmp_path / "a.svg")
    assert r"$\nonsense$" in (tmp_path / "a.svg").read_text()
