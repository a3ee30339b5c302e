"""What mirroring does to keypoints, read from their names."""

import re
from collections.abc import Sequence

_OTHER_SIDE = {"left": "right", "right": "left", "l": "r", "r": "l"}
# left_eye, LeftEye, L_Eye, LEye, eyeL, eye.l, and `lefteye`.
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")


def mirrored_order(names: Sequence[str]) -> tuple[int, ...]:
    """For each keypoint, the index of its twin on the other side, or its own if it has none."""
    words = [tuple(word.lower() for word in _WORDS.findall(name)) for name in names]
    index = {name: k for k, name in enumerate(words)}
    order = [
        next((index[twin] for twin in _twins(name) if twin in index), k)
        for k, name in enumerate(words)
    ]
    return tuple(twin if order[twin] == k else k for k, twin in enumerate(order))


def _twins(words: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Spellings of the other side's name, the surest first."""
    twins = []
    for side in (r"^(left|right)$", r"^[lr]$", r"left|right", r"^[lr]"):
        for at, word in enumerate(words):
            other = re.sub(side, lambda match: _OTHER_SIDE[match[0]], word)
            if other != word:
                twins.append((*words[:at], other, *words[at + 1 :]))
    return twins
