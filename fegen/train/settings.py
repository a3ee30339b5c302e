"""What to train. Importable without numpy, for the command line's sake."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from fegen.errors import FegenError

RECIPES: dict[str, dict[str, Any]] = {
    "fpn18": {"steps": 2000, "batch": 12, "lr": 2e-3, "crop": 224, "freeze": 2},
    "fcn8s": {"steps": 16000, "batch": 5, "lr": 1e-4, "crop": 0},
    "resnet50": {"steps": 10000, "batch": 32, "lr": 1e-4, "freeze": 0, "input_size": 224},
    "svm": {"words": 1000},
}
"""Each model's defaults. A setting that its recipe lacks means nothing to that model."""

SEGMENTERS = ("fpn18", "fcn8s")

_BOUNDS = {
    "steps": (1, math.inf),
    "batch": (1, 65536),
    "lr": (1e-12, 10),
    "crop": (0, 16384),
    "freeze": (0, 4),
    "input_size": (32, 4096),
    "words": (2, math.inf),
}


@dataclass(frozen=True)
class FitSettings:
    """Everything that decides the weights. None takes the model's recipe."""

    model: str | None = None
    """None: that of `init`; else `fpn18` for semantic masks and `resnet50` for image classes."""
    steps: int | None = None
    batch: int | None = None
    lr: float | None = None
    crop: int | None = None
    """The side of the training crops in pixels; 0 trains on whole frames."""
    freeze: int | None = None
    """How many of a ResNet's four stages, from the input on, are not trained."""
    input_size: int | None = None
    """The side of the square that a classifier sees."""
    words: int | None = None
    class_weights: bool = False
    pretrained: bool = True
    seed: int = 0
    options: dict[str, Any] = field(default_factory=dict)
    """Further keyword arguments for the SVM."""

    def __post_init__(self) -> None:
        if self.model is not None and self.model not in RECIPES:
            raise FegenError(f"there is no model {self.model!r}; use {', '.join(RECIPES)}")
        for name, (least, most) in (_BOUNDS | {"seed": (0, 2**32 - 1)}).items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                limit = f"at least {least}" if most == math.inf else f"from {least} to {most}"
                raise FegenError(f"{flag(name)} is {value}, but must be {limit}")

    def resolved(self, model: str) -> Self:
        """These settings for `model`, with its recipe in the gaps."""
        recipe = RECIPES[model]
        given = {name: getattr(self, name) for name in _BOUNDS if getattr(self, name) is not None}
        unused = [name for name in given if name not in recipe]
        if model != "svm":
            unused += self.options
        elif self.class_weights:
            unused.append("class_weights")
        if unused:
            raise FegenError(f"{model} has no use for {', '.join(map(flag, unused))}; leave it out")
        return replace(self, model=model, **(recipe | given))


@dataclass(frozen=True)
class Runtime:
    """How a run is carried out. These may change when it resumes."""

    device: str = "auto"
    mixed: bool | None = None
    """Mixed precision. None: on CUDA, and on a CPU that has bfloat16 instructions."""
    workers: int | None = None
    """Processes that read the store. None: none on a CPU, up to 8 beside a GPU."""
    val_every: int | None = None
    """Steps between validations. None: ten in a run, at least 100 steps apart."""
    val_samples: int = 1000
    checkpoint_every: int | None = None
    """Steps between checkpoints. None: about one a minute."""
    cache: Path | None = None
    """Where the SVM keeps descriptors."""


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
