from hypothesis import given
from hypothesis import strategies as st

from fegen.jobs.groups import groups
from fegen.jobs.plan import shard_size

counts = st.integers(1, 300) | st.integers(1, 200_000)
sizes = st.sampled_from([(64, 48), (640, 480), (3840, 2880)])


@given(counts, st.integers(1, 2000), sizes)
def test_shards_are_small_and_many(photographs, variants, size):
    per_shard = shard_size(photographs, variants, size, fill=False)
    assert per_shard == 1 or 1 < per_shard * variants <= 1000
    assert -(-photographs // per_shard) >= min(photographs, 32)


@given(counts, st.integers(1, 100), sizes)
def test_no_group_of_fillers_spans_two_shards(photographs, variants, size):
    per_shard = shard_size(photographs, variants, size, fill=True)
    everything = range(photographs)
    shards = [everything[start : start + per_shard] for start in everything[::per_shard]]
    found = [group for shard in shards for group in groups(shard, fill=True)]
    assert found == groups(everything, fill=True)
    assert sum(map(len, found)) == photographs
    assert all(len(group) == 8 for group in found[:-1])
    assert min(photographs, 8) <= len(found[-1]) < 16
