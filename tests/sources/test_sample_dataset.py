import numpy as np
import pytest
from click.testing import CliRunner
from pycocotools.coco import COCO

from fegen.cli import main
from fegen.sources import SourceSettings, open_source
from tests.datasets import load, semantic_of

pytest.importorskip("skimage")


def sample(folder):
    return CliRunner().invoke(main, ["data", "sample", str(folder)])


def test_the_sample_is_a_credited_coco_dataset_that_blott16_fits(tmp_path):
    assert sample(tmp_path / "new").exit_code == 0
    source = open_source(tmp_path / "new", SourceSettings(classes="blott16"))
    shown = [set(np.unique(semantic_of(load(record)))) - {0} for record in source.records]
    assert shown == [{1}, {1}, {12}, {11}, {2, 4}]
    assert "keypoints" in source.labels and not source.notes
    images = COCO(tmp_path / "new" / "instances.json").imgs.values()
    assert all(image["credit"] and image["license"] for image in images)


def test_running_again_completes_it_and_rewrites_nothing(tmp_path):
    sample(tmp_path)
    written = (tmp_path / "instances.json").stat().st_mtime_ns
    (tmp_path / "images" / "coffee.png").unlink()
    assert sample(tmp_path).exit_code == 0
    assert (tmp_path / "images" / "coffee.png").exists()
    assert (tmp_path / "instances.json").stat().st_mtime_ns == written


@pytest.mark.parametrize("name", ["instances.json", "thesis.tex"])
def test_a_folder_with_other_things_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("mine")
    result = sample(tmp_path)
    assert result.exit_code == 1 and name in result.output
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
