from collections import Counter
from html.parser import HTMLParser

import numpy as np
import pytest

from fegen import open_store
from fegen.report import figures
from fegen.report.survey import survey
from tests.stores.exports.made import AWKWARD, bare, boxes, broken, classes, coco, fegen, panoptic


class Page(HTMLParser):
    def __init__(self, store, folder, *options):
        super().__init__()
        self.tags, self.links, self.texts = Counter(), [], []
        fegen("report", store, "-o", folder / "report.html", *options)
        self.html = (folder / "report.html").read_text(encoding="utf-8")
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_the_page_stands_alone_and_names_stay_text(made, tmp_path):
    page = Page(made(), tmp_path, "--samples", 8, "--seed", 3)
    assert page.tags["img"] == 14 and not page.tags["script"]
    assert all(link.startswith(("data:image/", "#")) for link in page.links)
    assert "url(" not in page.html and "@import" not in page.html
    assert AWKWARD in page.texts
    assert "from 8 of the 30 samples, drawn evenly across the store with seed 3" in page.html


def test_what_was_skipped_is_listed(made, tmp_path):
    page = Page(made(broken), tmp_path)
    (skipped,) = open_store(made(broken)).manifest.skipped
    assert {"<b>lost.jpg", skipped.reason} <= set(page.texts)


@pytest.mark.parametrize(
    ("recipe", "headings"),
    [
        ((coco, "--labels semantic --limit 2"), {"Labelled pixels"}),
        ((boxes, "--labels instances"), {"Object size"}),
        ((panoptic,), {"Labelled pixels", "Object size"}),
        ((classes,), {"Images"}),
        ((bare,), set()),
    ],
)
def test_each_kind_of_store_gets_the_sections_that_fit(made, tmp_path, recipe, headings):
    page = Page(made(*recipe), tmp_path)
    assert set(page.texts) & {"Labelled pixels", "Object size", "Images"} == headings
    assert "nan" not in {text.rstrip("%") for text in page.texts}


def test_the_survey_agrees_with_a_count_of_every_pixel(made):
    store = open_store(made())
    counts = survey(store, range(len(store)))
    masks = np.stack([sample.semantic for sample in store])
    degrees = np.degrees(np.arccos(store.camera.rays()[..., 2]))
    band = np.minimum(degrees // counts.step, counts.bands - 1)
    assert np.array_equal(counts.covered, (masks != 255).sum(axis=0))
    for (label, at), count in np.ndenumerate(counts.pixels):
        assert count == ((masks == label) & (band == at)).sum()
    instances, sizes = np.zeros_like(counts.instances), np.zeros_like(counts.sizes)
    for each in (each for sample in store for each in sample.instances):
        ray = store.camera.unproject(np.argwhere(each.mask).mean(axis=0)[::-1])
        at = min(int(np.degrees(np.arccos(ray[2])) // counts.step), counts.bands - 1)
        instances[each.category, at] += 1
        sizes[int(np.log2(np.sqrt(each.area))), at] += 1
    assert np.array_equal(counts.instances, instances)
    assert np.array_equal(counts.sizes, sizes)


def test_a_store_that_changes_nothing_has_the_balance_and_sizes_of_its_source(made):
    store = open_store(made(coco, "--camera gopro --size 96x72 --augment none"))
    counts = survey(store, range(len(store)))
    for kind in "pixels", "instances":
        rows = figures.balance(counts, getattr(counts, kind), kind).rows
        assert len(rows) >= 5
        assert [row.overall.value for row in rows] == pytest.approx([row.source for row in rows])
    sizes = figures.sizes(counts)
    assert sizes.source.count == 41
    assert sizes.panels[0].shares == pytest.approx(sizes.source.shares)
    areas = [each.area for sample in store for each in sample.instances]
    assert sizes.source.median == pytest.approx(np.sqrt(np.median(areas)), rel=0.2)
