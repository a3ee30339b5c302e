"""The scale of an experiment, and the comparisons that it can make."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from fegen.errors import FegenError
from fegen.train.settings import FitSettings

RECIPES = Path(__file__).with_name("recipes")
PROTOCOLS = Path(__file__).with_name("protocols")
REAL = "real"
"""In place of a recipe: the real frames."""


@dataclass(frozen=True)
class Cell:
    """A network that was trained on one recipe, scored on held-out photographs of another."""

    arm: str
    on: str
    split: str = "test"
    dewarp: bool = False

    @property
    def name(self) -> str:
        return f"{self.on}-{self.split}" + ("-dewarped" if self.dewarp else "")


_RECTILINEAR = ("none", "similarity")
_DOMES = ("dome-level", "dome-ceiling", "dome-filled")
COMPARISONS = {
    "augmentation": [
        *(Cell(arm, "gopro") for arm in (*_RECTILINEAR, "zoom")),
        Cell("similarity", "gopro", dewarp=True),
        *(Cell(arm, "gopro") for arm in ("gopro", "gopro-filled")),
    ],
    "rectilinear": [Cell(arm, "none") for arm in (*_RECTILINEAR, "gopro")],
    "camera": [Cell(arm, "dome-level") for arm in ("similarity", "gopro", "dome-level")],
    "real": [Cell(arm, REAL) for arm in ("similarity", "any-roll", "gopro", *_DOMES)],
    "defaults": [
        Cell(arm, on, "val")
        for arms, tests in ((("gopro", "gopro-filled"),) * 2, (_DOMES, _DOMES[1:]))
        for on in tests
        for arm in arms
    ],
}


class Protocol(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    comparisons: list[str]
    arms: list[str] | None = None
    """The recipes to train on. None: all that the comparisons have."""
    seeds: list[int]
    scale: float
    """Of the cameras' own frame sizes."""
    splits: dict[str, dict[str, str | int]]
    """Options of `fegen generate`."""
    validate: bool = False
    """Whether to draw validation curves while training."""
    warm_up: int = 0
    """Steps on unaugmented photographs, from which every arm starts."""
    fit: FitSettings

    def cells(self, comparison: str) -> list[Cell]:
        return [cell for cell in COMPARISONS[comparison] if not self.arms or cell.arm in self.arms]


def read_protocol(name: str) -> Protocol:
    built_in = {path.stem: path for path in sorted(PROTOCOLS.glob("*.yaml"))}
    path = built_in.get(name, Path(name))
    if not path.is_file():
        raise FegenError(f"--protocol {name} is neither a file nor one of {', '.join(built_in)}.")
    try:
        protocol = msgspec.yaml.decode(path.read_bytes(), type=Protocol, strict=False)
    except msgspec.DecodeError as error:
        raise FegenError(f"{path}: {error}. {PROTOCOLS} has examples.") from error
    recipes = [path.stem for path in sorted(RECIPES.glob("*.yaml"))]
    for given, known in (protocol.comparisons, COMPARISONS), (protocol.arms or (), recipes):
        if unknown := [each for each in given if each not in known]:
            raise FegenError(f"{path} names {unknown[0]}, which is not one of {', '.join(known)}.")
    if set(protocol.splits) != {"train", "val", "test"}:
        raise FegenError(f"{path} must give all three splits: train, val and test.")
    return protocol
