"""The loops of the exports. Masks come as `Instance.runs`, so none visits every pixel."""

import numpy as np

from fegen.jit import kernel


@kernel
def rle_text(runs: np.ndarray, width: int, height: int) -> np.ndarray:
    """The mask's compressed COCO RLE, as ASCII codes."""
    # COCO runs down columns, so its edges are where a row differs from the row above. Merging
    # the runs' ends with the same ends one row lower gives those stretches, pair by pair.
    stride, count = width + 1, 2 * len(runs)
    ends = np.empty(count, np.int64)
    for k in range(count):
        ends[k] = np.int64(runs[k // 2, 0]) * stride + runs[k // 2, 1 + k % 2]
    merged = np.empty(2 * count, np.int64)
    upper = lower = 0
    for k in range(2 * count):
        if upper < count and ends[upper] <= ends[lower] + stride:
            merged[k] = ends[upper]
            upper += 1
        else:
            merged[k] = ends[lower] + stride
            lower += 1

    # A counting sort by column; rows are in order already.
    cursor = np.zeros(width + 1, np.int64)
    for k in range(0, len(merged), 2):
        first = merged[k] % stride
        for x in range(first, first + merged[k + 1] - merged[k]):
            cursor[x + 1] += 1
    cursor = np.cumsum(cursor)
    edges = np.empty(cursor[width] + 1, np.int64)
    for k in range(0, len(merged), 2):
        y, first = divmod(merged[k], stride)
        for x in range(first, first + merged[k + 1] - merged[k]):
            edges[cursor[x]] = x * height + y
            cursor[x] += 1

    # A run that leaves the foot of one column and enters the head of the next is one run.
    kept = 0
    for edge in edges[:-1]:
        if kept and edges[kept - 1] == edge:
            kept -= 1
        else:
            edges[kept] = edge
            kept += 1
    if kept == 0 or edges[kept - 1] != width * height:
        edges[kept] = width * height
        kept += 1

    # Each length, from the fourth on less the one two before, five bits to a character.
    text = np.empty(8 * kept, np.uint8)
    size = 0
    for k in range(kept):
        value = edges[k] - (edges[k - 1] if k else 0)
        if k > 2:
            value -= edges[k - 2] - edges[k - 3]
        more = True
        while more:
            bits = value & 31
            value >>= 5
            more = value != (-1 if bits & 16 else 0)
            text[size] = 48 + bits + (32 if more else 0)
            size += 1
    return text[:size]


@kernel
def paint(plane: np.ndarray, runs: np.ndarray, left: int, top: int, value: int) -> None:
    """Set the mask's pixels in a plane whose corner is at (left, top) of the frame."""
    for k in range(len(runs)):
        plane[runs[k, 0] - top, runs[k, 1] - left : runs[k, 2] - left] = value


@kernel
def closest_pair(one: np.ndarray, other: np.ndarray) -> tuple[int, int]:
    """The indices of the two nearest points; of a very long list, among some 1,000 of them."""
    best, at = np.inf, (0, 0)
    for i in range(0, len(one), len(one) // 1024 + 1):
        for j in range(0, len(other), len(other) // 1024 + 1):
            distance = (one[i, 0] - other[j, 0]) ** 2 + (one[i, 1] - other[j, 1]) ** 2
            if distance < best:
                best, at = distance, (i, j)
    return at


@kernel
def fractions_text(points: np.ndarray, width: int, height: int) -> np.ndarray:
    """(N, 2) pixels as ASCII fractions of the frame, within 0 to 1: ' 0.250000 1.000000'."""
    text = np.empty((2 * len(points), 9), np.uint8)
    for k in range(len(text)):
        fraction = points[k // 2, k % 2] / (height if k % 2 else width)
        digits = int(min(max(fraction, 0.0), 1.0) * 1e6 + 0.5)
        for place in range(8, 2, -1):
            text[k, place] = 48 + digits % 10
            digits //= 10
        text[k, 0], text[k, 1], text[k, 2] = 32, 48 + digits, 46
    return text
