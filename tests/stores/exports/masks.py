"""Instances made from plain masks."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from fegen.sample import Instance

masks = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12), fill=st.nothing()).filter(
    np.any
)


def instance_of(mask):
    steps = np.diff(mask.astype(int), axis=1, prepend=0, append=0)
    runs = np.column_stack([*np.nonzero(steps == 1), np.nonzero(steps == -1)[1]]).astype(np.uint16)
    ys, xs = np.nonzero(mask)
    bbox = tuple(map(int, (xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1)))
    return Instance(1, 7, 0, False, True, True, bbox, len(ys), 1.0, None, runs, mask.shape[::-1])
