"""Where a COCO file's photographs are. Folders are listed; photographs are not visited."""

import os
import posixpath
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from fegen.errors import FegenError
from fegen.sources.folders import subfolders
from fegen.sources.pairs import IMAGE_FOLDERS
from fegen.sources.subsets import NoImages, is_subset, role, subset_in

_USUAL = (*IMAGE_FOLDERS, "data")
_PROBES = 32


def locate_images(
    file: Path, names: Sequence[str], given: Path | None, masks: Path | None = None
) -> list[str]:
    """The absolute path of each of the file's `names`, whether or not that one exists.

    `masks` is a folder that may hold the same names, and is not the photographs'.
    """
    if not names:
        raise FegenError(f"{file} lists no images")
    relative = [posixpath.normpath(name.replace("\\", "/")) for name in names]
    tiers = [[given]] if given else list(_likely_folders(file))
    for spelling in _spellings(relative):
        for tier in tiers:
            scores = {folder: _score(folder, spelling) for folder in tier if folder != masks}
            most = max(scores.values(), default=0)
            best = [folder for folder, score in scores.items() if most and score == most]
            if tier is tiers[-1] and len({folder.resolve() for folder in best}) > 1:
                raise FegenError(
                    f"the images of {file} could be in {best[0]} or in {best[1]}; "
                    "choose with --images"
                )
            if best:
                return [_on_disk(str(best[0]), name) for name in spelling]
    where = f"in {given}" if given else "near it"
    raise NoImages(
        f"none of the images of {file}, such as {names[0]}, is {where}; "
        "give their folder with --images"
    )


def _likely_folders(file: Path) -> Iterator[list[Path]]:
    """Tiers of folders: those named after the file's subset, the usual ones, then any nearby."""
    here = file.parent
    homes = [here, here.parent] if here.name.lower().startswith(("ann", "label")) else [here]
    subset = subset_in(file.stem)
    own = [subset] if subset else []
    own += [file.stem, file.stem.removeprefix("instances_")]
    nearby = [f for home in homes for base in (home, home / "images") for f in subfolders(base)]
    named = [f for f in nearby if f.name in own]
    named += [f for f in nearby if f.name.isalpha() and subset and role(f.name) == role(subset)]
    for folder in dict.fromkeys(named):
        yield [folder, folder / "images"]
    yield [folder for home in homes for folder in (home, *(home / name for name in _USUAL))]
    # Another subset's folder may well hold other photographs of the same names.
    others = [f for f in nearby if not (subset and is_subset(f.name))]
    yield others if len(others) < 100 else []


def _spellings(names: list[str]) -> Iterator[list[str]]:
    """The names, then with leading folders dropped for as long as they stay distinct."""
    distinct = len(set(names))
    yield names
    while any("/" in name for name in names):
        names = [name.split("/", 1)[-1] for name in names]
        if len(set(names)) < distinct:
            return
        yield names


def _score(folder: Path, names: list[str]) -> int:
    """About how many of `names` are in `folder`."""
    try:
        listed = {_composed(name) for name in os.listdir(folder)} | {"", ".."}  # noqa: PTH208
    except OSError:
        return 0
    likely = [name for name in names if _composed(name.partition("/")[0]) in listed]
    probes = likely[:: len(likely) // _PROBES + 1]
    found = sum(os.path.isfile(_on_disk(str(folder), name)) for name in probes)  # noqa: PTH113
    return len(likely) * found // max(len(probes), 1)


def _composed(name: str) -> str:
    return name if name.isascii() else unicodedata.normalize("NFC", name)


def _on_disk(folder: str, name: str) -> str:
    """macOS stores an accent apart from its letter, so a name may be on disk in either form."""
    base = "" if name.startswith("/") else f"{folder}/"
    if name.isascii():
        return base + name
    forms = dict.fromkeys([name, _composed(name), unicodedata.normalize("NFD", name)])
    exists = (form for form in forms if len(forms) > 1 and os.path.exists(base + form))  # noqa: PTH110
    return base + next(exists, name)
