from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from fegen.sources.image_folders import ImageRecord
from fegen.sources.splits import take_first, take_split


def records(*sizes):
    names = [(f"{label}/{k}.jpg", label) for label, size in enumerate(sizes) for k in range(size)]
    return [ImageRecord(name, name, name, label) for name, label in names]


def test_the_papers_cut_of_val2014():
    everything = records(40_504)
    val, test = take_split(everything, ":3000"), take_split(everything, "3,000:")
    assert (len(val), len(test), len({*val, *test})) == (3000, 37_504, 40_504)
    assert 1300 < len(set(val) & set(everything[:20_252])) < 1700  # shuffled, not the first ones


@given(st.lists(st.integers(10, 60), min_size=1, max_size=5))
def test_percentages_partition_every_class(sizes):
    everything = records(*sizes)
    parts = {":80%": 0.8, "80%:90%": 0.1, "90%:": 0.1}
    taken = []
    for split, share in parts.items():
        part = take_split(everything, split)
        assert part == take_split(everything[::-1], split)[::-1]
        counts = Counter(record.label for record in part)
        assert all(abs(counts[label] - share * size) <= 1 for label, size in enumerate(sizes))
        taken += part
    assert Counter(taken) == Counter(everything)


def test_copies_of_one_photograph_stay_together():
    names = [f"{k}_jpg.rf.{copy * 32}.jpg" for k in range(9) for copy in "abc"]
    part = take_split([ImageRecord(name, name, name) for name in names], ":50%")
    assert set(Counter(record.name[0] for record in part).values()) == {3}


def test_a_limit_takes_from_every_class():
    assert [r.name for r in take_first(records(5, 1, 5), 4)] == [
        "0/0.jpg",
        "0/1.jpg",
        "1/0.jpg",
        "2/0.jpg",
    ]
