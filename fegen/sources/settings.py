"""What to read from a dataset."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class SourceSettings:
    images: Path | None = None
    """The photographs' folder, where it is not found by itself."""
    classes: str | None = None
    """A built-in class map's name or a file. None keeps the source's classes."""
    labels: tuple[str, ...] | None = None
    """Label kinds. None takes all that the source has."""
    limit: int | None = None
    """The most photographs to take, after `split`."""
    split: str | None = None
    """A slice of a fixed shuffle of the photographs, such as `:3000` or `80%:90%`."""
    subset: str | None = None
    """Which of the dataset's own parts, such as `val2017`. None prefers the training part."""

    def wants(self, kind: str) -> bool:
        return self.labels is None or kind in self.labels
