import re

import pytest

from tests.datasets import make_coco
from tests.jobs.running import edited, generate


def check_prediction(source, out, *options):
    printed = generate(source, out, *options, "--dry-run")
    assert not out.exists()
    assert re.search(r"Time +about [\d.]+ s with 1 worker", printed)
    size, unit, files = re.search(r"about ([\d.]+) ([kM])B in ([\d,]+) files", printed).groups()
    generate(source, out, *options)
    sizes = [path.stat().st_size for path in out.rglob("*") if path.is_file()]
    assert float(size) * {"k": 1e3, "M": 1e6}[unit] == pytest.approx(sum(sizes), rel=0.15)
    assert int(files.replace(",", "")) == len(sizes)


@pytest.mark.parametrize(
    "options", [(), ("--format", "jpg"), ("--format", "zarr"), ("--fill",), ("--labels", "none")]
)
def test_a_dry_run_predicts_bytes_and_files(out, tmp_path, options):
    check_prediction(make_coco(tmp_path / "data", images=40), out, "--variants", 20, *options)


def test_on_real_photographs(real_data, out):
    check_prediction(real_data / "coco", out, "--size", "160x120", "--variants", 5)


def test_a_dry_run_names_bad_records(source, out):
    (source.parent / "images/000000000005.jpg").unlink()
    with edited(source) as coco:
        coco["annotations"][0]["category_id"] = 999
    printed = generate(source, out, "--dry-run", status=1)
    assert all(text in printed for text in ("2 bad records", "000000000005.jpg", "999"))
    generate(source, out, "--dry-run", "--skip-bad")
    assert not out.exists()
