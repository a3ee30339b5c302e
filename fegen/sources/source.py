"""What every reader returns, and what the rest of fegen may rely on."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fegen.errors import BadRecord

if TYPE_CHECKING:
    from fegen.photograph import Photograph


@dataclass(frozen=True, slots=True)
class Record(ABC):
    """One photograph, not yet read. It is small, picklable and holds only absolute paths."""

    source_id: int | str
    name: str
    """The image's file name as the source gives it."""
    image: str
    """The image's path. As text it costs a tenth of a Path, in time and in memory."""
    fault: str = field(default="", kw_only=True)
    """Why this record is bad, where listing the dataset already showed it."""

    @property
    def files(self) -> tuple[Path, ...]:
        """The image, then any other file that `load` reads."""
        return (Path(self.image),)

    @property
    def stratum(self) -> int:
        """Splits and limits take evenly from the records of each value of this."""
        return 0

    def digest(self) -> str:
        """A hash of the labels held in memory, whatever their file's layout. It reads no file."""
        import xxhash

        head = ascii((str(self.source_id), self.name, bool(self.fault))).encode()
        return xxhash.xxh3_64_hexdigest(head + self._content())

    def audit(self, notes: Counter[str]) -> None:
        """Make the checks that need no decoding. Raises BadRecord."""
        self._named(self._audit, notes)

    def load(self, notes: Counter[str]) -> "Photograph":
        """Read the image and its labels, counting what is dropped in `notes`. Raises BadRecord."""
        photograph = self._named(self._load, notes)
        if empty := len(photograph.annotations) - len(set(photograph.members[:, 1].tolist())):
            notes["annotations that cover no pixel of their image"] += empty
        return photograph

    def _named(self, step: Callable[[Counter[str]], Any], notes: Counter[str]) -> Any:
        try:
            if self.fault:
                raise BadRecord(self.fault)
            return step(notes)
        except BadRecord as error:
            if any(str(path) in str(error) for path in self.files):
                raise
            raise BadRecord(f"{self.name} (image {self.source_id}): {error}") from None

    def _content(self) -> bytes:
        return b""

    @abstractmethod
    def _audit(self, notes: Counter[str]) -> object: ...

    @abstractmethod
    def _load(self, notes: Counter[str]) -> "Photograph": ...


@dataclass(frozen=True)
class Source:
    description: str
    """One line for the screen: the kind of dataset, its file and its subset."""
    classes: tuple[str, ...]
    """Names by label value. Label 0 is background, except in class folders."""
    labels: tuple[str, ...]
    """The label kinds to carry."""
    records: Sequence[Record]
    """In an order that depends on their ids alone."""
    keypoints: dict[int, dict[str, Any]] = field(default_factory=dict)
    """Label value -> its keypoints' "names" and "skeleton" (pairs counted from 1, as in COCO)."""
    notes: dict[str, int] = field(default_factory=dict)
    """What listing the dataset dropped or found odd, by reason."""
    dataset: str = ""
    """A hash of the subset's ids and file names, before any split or limit.

    Where two sources have the same one, equal source ids are the same photograph.
    """


def id_order(source_id: int | str) -> tuple[int, int, str]:
    """A sort key under which 10 and "10" both follow 9."""
    if isinstance(source_id, int):
        return 0, source_id, ""
    if source_id.isdecimal() and len(source_id) < 100:
        return 0, int(source_id), "" if source_id == str(int(source_id)) else source_id
    return 1, 0, source_id
