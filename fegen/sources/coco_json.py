"""The parts of a COCO file that every kind shares, read without parsing its annotations."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from fegen.errors import FegenError
from fegen.photograph import SourceId
from fegen.sources.source import id_order

Id = int | float | str

# Python's json writes these words, which are not JSON. The first group skips whole strings.
_UP_TO_NON_FINITE = re.compile(
    rb'(?:[^"NI-]++|-(?!I)|"(?:[^"\\]++|\\.)*+")*+(NaN|-?Infinity)', re.DOTALL
)


class Category(Struct):
    id: Id
    name: str | int
    isthing: bool | float | None = True
    keypoints: list[str | int] | None = None
    skeleton: list[list[int]] | None = None


class _Image(Struct, gc=False):
    id: Id
    file_name: Any = None
    width: Any = None
    height: Any = None


class _Document(Struct):
    images: list[_Image]
    annotations: list[Raw] | None = None
    categories: list[Category] | None = None


class _Ids(Struct, gc=False):
    id: Id | None = None
    image_id: Id | None = None


@dataclass(slots=True)
class Entry:
    """An image, and its annotations as slices of the file."""

    id: SourceId
    name: str
    size: tuple[int, int] | None
    annotations: list[Raw]
    fault: str = ""


@dataclass(frozen=True)
class CocoFile:
    path: Path
    entries: list[Entry]
    """By id."""
    categories: list[Category]
    """By id, with ids and names as text."""
    notes: Counter[str]
    annotated: bool
    """False for a mere list of images, as COCO's test sets have: their labels are unknown."""

    def annotations(self) -> Iterator[Raw]:
        return (annotation for entry in self.entries for annotation in entry.annotations)


def plain_id(value: Id) -> SourceId:
    """Spreadsheets and pandas turn 7 into 7.0."""
    if isinstance(value, float):
        return int(value) if value.is_integer() else str(value)
    return value


def id_key(value: Id) -> str:
    """Equal for 7, 7.0 and "7"."""
    return str(plain_id(value))


def read_coco(path: Path) -> CocoFile:
    document = _decode(path)
    notes: Counter[str] = Counter()
    entries: dict[str, Entry] = {}
    for image in document.images:
        entry = _entry(image)
        first = entries.setdefault(id_key(image.id), entry)
        if first is not entry and (first.name, first.size) == (entry.name, entry.size):
            notes["images listed twice, read once"] += 1
        elif first is not entry:
            names = sorted([first.name, entry.name])
            first.name, first.size = names[0], None
            first.fault = f"{path.name} gives this id to {' and to '.join(names)}; renumber one"

    decode_ids = msgspec.json.Decoder(_Ids).decode
    ids = []
    for annotation in document.annotations or ():
        try:
            head = decode_ids(annotation)
        except (msgspec.ValidationError, UnicodeDecodeError):
            head = _Ids()
        owner = None if head.image_id is None else entries.get(id_key(head.image_id))
        if owner is None:
            notes["annotations of images that the file does not list, dropped"] += 1
            continue
        owner.annotations.append(annotation)
        if head.id is not None:
            ids.append(head.id)
    if document.annotations and not any(entry.annotations for entry in entries.values()):
        raise FegenError(f"{path}: no annotation's image_id is the id of one of its images")
    notes["annotations that repeat another's id, kept"] = len(ids) - len(set(ids))
    ordered = sorted(entries.values(), key=lambda entry: id_order(entry.id))
    categories = _categories(path, document.categories or [])
    if document.annotations and not categories:
        raise FegenError(f"{path} has annotations but no categories; add their list")
    return CocoFile(path, ordered, categories, notes, document.annotations is not None)


def _decode(path: Path) -> _Document:
    data: Any = path.read_bytes()
    try:
        if (encoding := json.detect_encoding(data)) != "utf-8":
            data = data.decode(encoding)
            data = data.encode()  # apart, so that two copies are alive and not three
        try:
            return msgspec.json.decode(data, type=_Document, strict=False)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            data = _quote_non_finite(data)
        return msgspec.json.decode(data, type=_Document, strict=False)
    except msgspec.ValidationError as error:
        raise FegenError(
            f"{path} is not a COCO file with images, annotations and categories: {error}"
        ) from None
    except UnicodeError:
        raise FegenError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise FegenError(f"{path} is not valid JSON ({error}); export or copy it again") from None


def _quote_non_finite(data: bytes) -> bytearray:
    """As strings they parse to the same floats, and spoil only the records that hold them."""
    quoted, view, done = bytearray(), memoryview(data), 0
    while match := _UP_TO_NON_FINITE.match(data, done):
        quoted += view[done : match.start(1)]
        quoted += b'"%s"' % match[1]
        done = match.end()
    quoted += view[done:]
    return quoted


def _entry(image: _Image) -> Entry:
    entry = Entry(plain_id(image.id), image.file_name, None, [])
    if not isinstance(image.file_name, str) or not image.file_name.strip("./\\"):
        entry.name, entry.fault = f"image-{entry.id}", "it has no file_name; add one"
    elif image.width and image.height:  # some exporters write 0 or nothing
        try:
            entry.size = int(float(image.width)), int(float(image.height))
        except (TypeError, ValueError, OverflowError):
            entry.fault = f"its size, {image.width!r} by {image.height!r}, is not two numbers"
    return entry


def _categories(path: Path, categories: list[Category]) -> list[Category]:
    by_id: dict[str, Category] = {}
    for category in categories:
        category.id = id_key(category.id)
        category.name = str(category.name).strip() or f"class {category.id}"
        first = by_id.setdefault(category.id, category)
        if first.name != category.name:
            raise FegenError(
                f"{path} gives category id {category.id} to both {first.name!r} and "
                f"{category.name!r}; renumber one"
            )
    return [by_id[key] for key in sorted(by_id, key=id_order)]
