"""One folder of images for each class, as torchvision's ImageFolder reads them."""

import json
import re
import unicodedata
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fegen.stores.exports.folder import SUMMARY
from fegen.stores.exports.part import Part

_CLASSES = "classes.json"
_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]|^[. ]|[. ]\Z')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|\Z)", re.IGNORECASE)
_LONGEST = 200  # bytes, of the 255 that file systems allow


def write(parts: Sequence[Part], root: Path) -> None:
    classes = parts[0].store.classes
    folders = folder_names(classes)
    seen = [set(part.map(partial(_place, root, folders))) for part in parts]

    # Loaders number the folders that they find, so every part must have the same ones.
    used = sorted(
        {label for labels in seen for label in labels if label is not None},
        key=lambda label: folders[label],
    )
    notes = parts[0].notes
    for part, labels in zip(parts, seen, strict=True):
        for label in set(used) - labels:
            (root / part.name / folders[label]).mkdir(parents=True)
            notes[f"empty class folders in {part.name}: open it with allow_empty=True"] += 1
    notes["classes left out: they have no sample"] += len(classes) - len(used)
    notes[f"classes whose folder has a safer name: see {_CLASSES}"] += sum(
        folders[label] != classes[label] for label in used
    )
    table = [{"folder": folders[label], "name": classes[label], "label": label} for label in used]
    (root / _CLASSES).write_text(json.dumps(table, indent=1) + "\n", encoding="ascii")


def _place(root: Path, folders: Sequence[str], part: Part, i: int) -> int | None:
    """Put a sample's image in its class's folder, and return the class."""
    label = part.store.record(i)[2]
    if label is None:
        part.notes["samples left out: they have no class"] += 1
    else:
        name = part.stem(i).rpartition("/")[2] + part.suffix
        part.place_image(i, f"{root}/{part.name}/{folders[label]}/{name}")
    return label


def folder_names(classes: Sequence[str]) -> list[str]:
    """A name for each class that is one folder of its own on Linux, macOS and Windows."""
    taken = {SUMMARY, _CLASSES}
    folders = []
    for label, name in enumerate(classes):
        folder = _UNSAFE.sub("_", name.encode()[:_LONGEST].decode(errors="ignore"))
        if not folder or _DEVICE.match(folder):
            folder = f"_{folder}"
        while (key := unicodedata.normalize("NFD", folder.casefold())) in taken:
            folder += f"_{label}"
        taken.add(key)
        folders.append(folder)
    return folders
