"""Listing a dataset's folders and reading its small text files."""

import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import yaml

from fegen.errors import FegenError

_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "__pycache__", "$recycle.bin"}


def entries(folder: Path) -> list[os.DirEntry[str]]:
    """A folder's contents by name, without hidden files and other systems' litter."""
    try:
        with os.scandir(folder) as found:
            kept = [e for e in found if e.name[0] != "." and e.name.lower() not in _LITTER]
    except (FileNotFoundError, NotADirectoryError):
        return []
    return sorted(kept, key=lambda entry: entry.name)


def subfolders(folder: Path) -> list[Path]:
    return [Path(entry.path) for entry in entries(folder) if entry.is_dir()]


def child(folder: Path, *names: str) -> Path | None:
    """The first of `names` in `folder`, in any letter case."""
    found = {entry.name.lower(): entry.path for entry in entries(folder)}
    return next((Path(found[name.lower()]) for name in names if name.lower() in found), None)


def walk(
    folder: Path, suffixes: Collection[str] | None = None, above: tuple[Path, ...] = ()
) -> Iterator[str]:
    """The files below `folder`, as relative POSIX paths. Links are followed, but not in circles."""
    real = folder.resolve()
    if real in above:
        return
    for entry in entries(folder):
        if entry.is_dir():
            inner = walk(Path(entry.path), suffixes, (*above, real))
            yield from (f"{entry.name}/{name}" for name in inner)
        elif suffixes is None or suffix(entry.name) in suffixes:
            yield entry.name


def stem(name: str) -> str:
    """A relative path without its suffix."""
    return name[: len(name) - len(suffix(name))]


def suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()  # noqa: PTH122 - a Path for each file is slow


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise FegenError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def read_lines(path: Path) -> list[str]:
    return [line.strip() for line in read_text(path).rstrip().splitlines()]


def read_yaml(path: Path, parse: Callable[..., Any] = yaml.load) -> Any:
    """Every scalar stays text."""
    try:
        return parse(read_text(path).expandtabs(), yaml.BaseLoader)
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise FegenError(f"{path} is not valid YAML: {cause}") from None
