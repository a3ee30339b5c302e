"""Let PyTorch's DataLoader batch samples with no `collate_fn`, without fegen importing torch."""

import sys
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from fegen.sample import Sample

_STACKED = ("image", "semantic", "image_class", "variant")


class Batch(dict[str, Any]):
    """The fields of several samples, by key or attribute: tensors if they stack, else lists."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def teach_torch() -> None:
    """Register samples with the default collation, if the program has imported torch."""
    collation = sys.modules.get("torch.utils.data._utils.collate")
    if collation:
        collation.default_collate_fn_map.setdefault(Sample, _collate)


def _collate(samples: Sequence[Sample], **_: Any) -> Batch:
    stack = sys.modules["torch.utils.data"].default_collate
    batch = Batch()
    for name in (field.name for field in fields(Sample)):
        values = [getattr(sample, name) for sample in samples]
        if values[0] is not None:
            batch[name] = stack(values) if name in _STACKED else values
    return batch
