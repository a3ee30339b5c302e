import weakref
from collections import Counter

import pytest

from fegen.jobs import groups
from fegen.sources import open_source
from tests.datasets import make_coco


@pytest.mark.parametrize(
    ("photographs_that_fit", "expected"),
    [
        (9, [[0, 1, 2, 3, 5, 6]]),
        (2.5, [[0, 1, 2], [3, 5, 6]]),
        (0.5, [[0], [1], [2], [3], [5], [6]]),
    ],
)
def test_huge_photographs_fill_each_other_a_few_at_a_time(
    tmp_path, monkeypatch, photographs_that_fit, expected
):
    records = dict(enumerate(open_source(make_coco(tmp_path, images=8)).records))
    for bad in 4, 7:
        records[bad].files[0].write_bytes(b"")
    monkeypatch.setattr(groups, "_KEPT_BYTES", photographs_that_fit * 96 * 72 * 6)
    alive, seen, faults = weakref.WeakSet(), {}, {}

    def visit(position, texture, fillers):
        alive.update([texture, *fillers])
        assert len(alive) == 1 + len(fillers)
        seen[position] = sorted(each.photograph.source_id - 1 for each in alive)
        return True

    assert groups.visit_group(records, Counter(), faults, visit)
    assert seen == {position: batch for batch in expected for position in batch}
    assert list(faults) == [4, 7]
