"""PNG files of rendered frames, where encoding costs more than the warp.

Much of a frame is black and most of a mask is flat, and a general encoder pays for those bytes
too. This one subtracts the row above, leaps over the zeros, and gives the other bytes a ready-made
Huffman code, two at a time.
"""

import struct
from typing import Any

import numpy as np
from numba import int64, uint32
from zlib_ng.zlib_ng import crc32

from fegen.jit import inline, kernel
from fegen.simd import bits, cast, count_bits, load, lowest_bit, spread, store
from fegen.stores.huffman import END, LONGEST_CODE, LONGEST_RUN, code_for

_UP = 2  # the filter
_BLOCK = 32
_ADLER = 65521
_COUNT, _NOTHING = np.uint64(63), np.uint64(0)


def encode_png(array: np.ndarray) -> bytes:
    """An (H, W, 3) uint8 image, or an (H, W) plane of uint8 or uint16."""
    height, width = array.shape[:2]
    rows = np.require(array, f">u{array.itemsize}", ["C", "W"]).view(np.uint8).reshape(height, -1)
    code = code_for(_smoothness(rows))
    out = np.empty((rows.size + height) * LONGEST_CODE // 8 + 1024, np.uint8)
    size, adler = _deflate(rows, *code, out)
    header = struct.pack(">IIBB3x", width, height, 8 * array.itemsize, 2 * (array.ndim == 3))
    return b"".join(
        [
            b"\x89PNG\r\n\x1a\n",
            *_chunk(b"IHDR", header),
            *_chunk(b"IDAT", b"\x78\x01", out.data[:size], adler.to_bytes(4)),
            *_chunk(b"IEND"),
        ]
    )


def _chunk(kind: bytes, *parts: bytes | memoryview) -> list[bytes | memoryview]:
    checksum = crc32(kind)
    for part in parts:
        checksum = crc32(part, checksum)
    return [sum(map(len, parts)).to_bytes(4), kind, *parts, checksum.to_bytes(4)]


@kernel
def _smoothness(rows: np.ndarray) -> int:
    """How many of every 16 differences are zero, among those that no run will take."""
    zeros, total = 0, 1
    for y in range(1, len(rows), 1 + len(rows) // 16):
        for i in range(y * rows.shape[1], (y + 1) * rows.shape[1] - 7, 8):
            changed = bits(load(rows, i, 8) != load(rows, i - rows.shape[1], 8))
            if changed:
                zeros, total = zeros + 8 - count_bits(changed), total + 8
    return 16 * zeros // total


@inline
def _put(out: np.ndarray, state: Any, first: int, second: int) -> Any:
    """Append two packed codes. The state is (whole bytes written, newest bits, how many wait).

    A packed code is shifted by, merged and added whole: its stray bits fall where none is read.
    """
    size, newest, count = state
    newest = (newest >> (first & _COUNT) | first) >> (second & _COUNT) | second
    count = int64(count + int64(first) + int64(second))
    store(out, size, spread(newest >> np.uint64(-count & 63), 1))
    return size + ((count & 63) >> 3), newest, count & 7


@inline
def _sums(row: np.ndarray, scratch: np.ndarray) -> tuple[int, int]:
    """The sum of a row's bytes, and their sum weighted by position."""
    plain, weighted = spread(uint32(0), _BLOCK), spread(uint32(0), _BLOCK)
    for block in range(len(row) // _BLOCK):
        values = load(row, block * _BLOCK, _BLOCK)
        if bits(values != 0):
            plain, weighted = plain + cast(values, uint32), weighted + cast(values, uint32) * block
    store(scratch, 0, plain)
    store(scratch, _BLOCK, weighted)
    total = moment = 0
    for lane in range(_BLOCK):
        total += int64(scratch[lane])
        moment += int64(scratch[lane]) * lane + int64(scratch[_BLOCK + lane]) * _BLOCK
    return total, moment


@kernel
def _deflate(
    rows: np.ndarray,
    header: np.ndarray,
    singles: np.ndarray,
    pairs: np.ndarray,
    runs: np.ndarray,
    out: np.ndarray,
) -> tuple[int, int]:
    """Filter the rows into one block in `out`. Returns its size and its Adler-32."""
    length, whole_words = rows.shape[1], rows.shape[1] // 8
    row = np.zeros((length // _BLOCK + 2) * _BLOCK, np.uint8)
    words, halves = row.view(np.int64), row.view(np.uint16)
    scratch = np.empty(2 * _BLOCK, np.uint32)
    state, low, high = (0, _NOTHING, 0), 1, 0
    for field in header:
        state = _put(out, state, field, _NOTHING)
    above = np.zeros(length, np.uint8)
    for current in rows:
        for i in range(length):
            row[i] = current[i] - above[i]
        above = current
        total, moment = _sums(row, scratch)
        high = (high + (length + 1) * (low + _UP) + length * total - moment) % _ADLER
        low = (low + _UP + total) % _ADLER

        state, i = _put(out, state, singles[_UP], _NOTHING), 0
        while i < whole_words:
            while words[np.uint64(i)] and i < whole_words:
                for k in range(0, 4, 2):
                    first, second = halves[np.uint64(4 * i + k)], halves[np.uint64(4 * i + k + 1)]
                    state = _put(out, state, pairs[first], pairs[second])
                i += 1
            if i == whole_words:
                break
            start = i
            while i < whole_words and not bits(load(words, i, 4) != 0):
                i += 4
            i = min(i + lowest_bit(bits(load(words, i, 4) != 0)), whole_words)
            repeats, rest = divmod(8 * (i - start) - 1, LONGEST_RUN)
            state = _put(out, state, singles[0], runs[rest])
            for _ in range(repeats):
                state = _put(out, state, runs[LONGEST_RUN], _NOTHING)
        for i in range(8 * whole_words, length):
            state = _put(out, state, singles[row[i]], _NOTHING)
    size, _, count = _put(out, state, singles[END], _NOTHING)
    return size + (count > 0), high << 16 | low
