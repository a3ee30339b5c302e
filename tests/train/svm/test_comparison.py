from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import yaml
from click.testing import CliRunner

from fegen.sources import SourceSettings, open_source
from fegen.stores.reader import open_store
from fegen.train.settings import FitSettings
from pipelines.classification import compare, steps, tables


@pytest.fixture(scope="module")
def comparison(folders, tmp_path_factory):
    """The command's folder and its output, for the recipe at a small size."""
    root = tmp_path_factory.mktemp("comparison")
    recipe = yaml.safe_load(compare.RECIPE.read_text())
    (root / "small.yaml").write_text(yaml.safe_dump(recipe | {"size": "160x160", "workers": 1}))
    arguments = [str(folders), str(root / "out"), "--recipe", str(root / "small.yaml")]
    arguments += ["--only", "svm", "--images", "20", "--words", "30"]
    result = CliRunner().invoke(compare.compare, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return root / "out", result.stdout


def test_no_photograph_crosses_a_split(comparison):
    ids = {}
    for name in compare.STORES:
        store = open_store(comparison[0] / "stores" / name)
        ids[name] = {store.record(i)[3][0].source_id for i in range(len(store))}
    train, val, test = (ids[f"multi-style-{split}"] for split in ("train", "val", "test"))
    assert (len(train), len(val), len(test), len(train | val | test)) == (24, 3, 3, 30)
    assert (ids["rectilinear-train"], ids["rectilinear-test"]) == (train, test)


def test_the_tables_hold_the_results_and_come_again_without_training(comparison):
    out, text = comparison
    assert "48 training images (48 of them not cached) and 12 test images" in text
    cells = compare.svm_grid(out, (20,), (30,), tested=4)
    assert tables.report(cells, {}) + "\n" == text
    assert cells["srd-sift", 20, 30]["tests"][0]["top1"] > 0.6


def test_both_networks_are_tested_on_the_same_images(comparison, monkeypatch, one_thread):
    # Threads, since two more processes would each take seconds to import torch.
    monkeypatch.setattr(steps, "ProcessPoolExecutor", lambda *_: ThreadPoolExecutor(1))
    tiny = FitSettings("resnet50", steps=1, batch=2, freeze=4, input_size=32, pretrained=False)
    arms = compare.resnet_arms(comparison[0], [tiny.resolved("resnet50")], tested=2)
    assert [[test["samples"] for test in arm["tests"]] for arm in arms.values()] == [[6, 3]] * 2
    assert "ResNet-50 on rectilinear" in tables.report({}, arms)


def test_rates_are_chosen_on_validation_images_alone(tmp_path, monkeypatch):
    def result(step, run, train, settings, tested, store, *_):
        return {"tests": [{"top1": settings.lr * (1 if store.name.endswith("val") else -1)}]}

    monkeypatch.setattr(compare, "once", result)
    rates = [FitSettings("resnet50", steps=10, lr=lr) for lr in (0.1, 0.3, 0.2)]
    assert [arm["lr"] for arm in compare.resnet_arms(tmp_path, rates, 1).values()] == [0.3, 0.3]


def test_more_variants_of_the_same_photographs_do_not_narrow_the_interval():
    right = np.arange(100) < 50
    once = steps.accuracy_interval(right, np.arange(100))
    assert once == pytest.approx([0.4, 0.6], abs=0.015)
    assert steps.accuracy_interval(right.repeat(20), np.arange(100).repeat(20)) == once


def test_the_papers_classes_are_found_by_their_imagenet_folders(real_data):
    settings = SourceSettings(classes=str(compare.RECIPE.with_name("imagenet12.yaml")))
    classes = open_source(real_data / "imagenet12", settings).classes
    assert (len(classes), classes[0], classes[-1]) == (12, "ballpoint pen", "water bottle")
