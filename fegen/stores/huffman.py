"""Deflate codes for the differences between a frame's rows. Sections are those of RFC 1951."""

import heapq
from functools import cache
from typing import NamedTuple

import numpy as np

END = 256
LONGEST_RUN = 258
LONGEST_CODE = 13
"""In bits, so that two pairs, 7 bits that wait and a 5-bit count fit into 64."""

# Section 3.2.5: the extra bits, and the first length, of the symbols from 257 on.
_EXTRA = np.array([0] * 4 + [bits for bits in range(6) for _ in range(4)] + [0])
_FIRST = np.append(3 + np.cumsum(1 << _EXTRA[:-1]) - (1 << _EXTRA[:-1]), LONGEST_RUN)


class Code(NamedTuple):
    """Each entry is packed: its bits at the top of a uint64, and their count at the bottom."""

    header: np.ndarray
    singles: np.ndarray
    """By symbol."""
    pairs: np.ndarray
    """By two bytes, read as a little-endian number."""
    runs: np.ndarray
    """By how many times to repeat a zero that was just written."""


@cache
def code_for(smoothness: int) -> Code:
    """For differences of which about `smoothness` in 16 are zero, not counting runs."""
    zeros = (smoothness + 0.5) / 16
    others = (np.abs(np.arange(1, 256, dtype=np.uint8).view(np.int8) * 1.0) + 0.5 / zeros) ** -2
    shares = [zeros, *others * (1 - zeros) / others.sum(), 0, *[0.01 * zeros**4] * len(_FIRST)]
    floor = 2.0**-LONGEST_CODE
    while (lengths := _lengths(np.maximum(shares, floor))).max() > LONGEST_CODE:
        floor *= 1.2
    codes = _canonical(lengths)

    repeats = np.arange(3, LONGEST_RUN + 1)
    kind = np.searchsorted(_FIRST, repeats, "right") - 1
    symbol = END + 1 + kind
    # The last bit is a 0, for the distance of one byte.
    runs = _packed(
        codes[symbol] | (repeats - _FIRST[kind]) << lengths[symbol],
        lengths[symbol] + _EXTRA[kind] + 1,
    )
    low, low_length = codes[:END], lengths[:END]
    pairs = _packed(low | low[:, None] << low_length, low_length + low_length[:, None]).ravel()
    singles = _packed(codes, lengths)
    return Code(_header(lengths), singles, pairs, np.r_[np.uint64(0), singles[0], pairs[0], runs])


def _packed(codes: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return (codes << (64 - lengths) | lengths).view(np.uint64)


def _lengths(shares: np.ndarray) -> np.ndarray:
    lengths = np.zeros(len(shares), np.int64)
    trees = sorted((share, [symbol]) for symbol, share in enumerate(shares.tolist()))
    while len(trees) > 1:
        (a, left), (b, right) = heapq.heappop(trees), heapq.heappop(trees)
        lengths[left + right] += 1
        heapq.heappush(trees, (a + b, left + right))
    return lengths


def _canonical(lengths: np.ndarray) -> np.ndarray:
    """Section 3.2.2, with each code reversed, since a code's highest bit goes first."""
    codes, used = np.zeros_like(lengths), 0.0
    for length, symbol in sorted((n, symbol) for symbol, n in enumerate(lengths.tolist())):
        codes[symbol] = int(f"{int(used * 2**length):0{length}b}"[::-1], 2)
        used += 2.0**-length
    return codes


def _header(lengths: np.ndarray) -> np.ndarray:
    """Section 3.2.7: a last, dynamic block with two distances, whose lengths take 4 bits each."""
    nibbles = _canonical(np.full(16, 4))
    fields = [(0b101, 3), (len(lengths) - 257, 5), (1, 5), (15, 4), *[(0, 3)] * 3, *[(4, 3)] * 16]
    fields += [(nibbles[length], 4) for length in (*lengths, 1, 1)]
    return _packed(*np.array(fields).T)
