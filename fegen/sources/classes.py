"""From a source's category names to label values."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from fegen.errors import FegenError
from fegen.photograph import IGNORED
from fegen.sources.folders import read_lines, read_yaml

_BUILT_IN = Path(__file__).with_name("maps")
_RESERVED = {"background": 0, "ignore": IGNORED}


@dataclass(frozen=True)
class ClassMap:
    classes: tuple[str, ...]
    """Names by label value."""
    labels: tuple[int, ...]
    """The label value, or IGNORED, of each of the source's categories."""


def map_classes(names: Sequence[str], choice: str | None, background: bool = True) -> ClassMap:
    """Label the categories `names` as `--classes` asks.

    Without `background` (class folders) label 0 is a class, and what a map leaves out is IGNORED.
    """
    if choice is None:
        own = [n for n in dict.fromkeys(names) if not background or _key(n) not in _RESERVED]
        classes = ["background", *own] if background else own
        label_of = {name: label for label, name in enumerate(classes)}
        labels = [label_of[n] if n in label_of else _RESERVED[_key(n)] for n in names]
    else:
        classes, label_of = _read_map(choice, names, background)
        fallback = _RESERVED if background else {}
        left_out = 0 if background else IGNORED
        labels = [label_of.get(_key(n), fallback.get(_key(n), left_out)) for n in names]
    if len(classes) >= IGNORED:
        raise FegenError(f"{len(classes):,} classes are too many; merge some with --classes")
    return ClassMap(tuple(classes), tuple(labels))


def _key(name: str) -> str:
    """`Dining Table`, `dining_table` and `diningtable` are one name."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFC", name)).casefold()


def _read_map(
    choice: str, names: Sequence[str], background: bool
) -> tuple[list[str], dict[str, int]]:
    built_in = {path.stem: path for path in _BUILT_IN.glob("*.yaml")}
    path = built_in.get(choice) or Path(choice).expanduser()
    if not path.is_file():
        raise FegenError(f"--classes {choice} is neither a file nor one of: {', '.join(built_in)}")
    known = {_key(name): name for name in names}
    classes = ["background"] if background else []
    label_of: dict[str, int] = {}
    for name, members in _entries(path):
        label = _RESERVED.get(_key(name), len(classes))
        if label == len(classes) and _key(name) not in _RESERVED:
            if name in classes:
                raise FegenError(f"{path} lists the class {name!r} twice; join the two")
            classes.append(name)
        elif not background:
            label = IGNORED
        for member in members:
            key = _key(member)
            optional = choice in built_in or key in _RESERVED
            if key not in known and key[:1] + key[-1:] == "()":
                key, optional = key[1:-1], True
            if key not in known and not optional:
                near = difflib.get_close_matches(member, list(known.values()), n=3, cutoff=0.5)
                raise FegenError(
                    f"{path}: the source has no category {member!r} (it has "
                    f"{', '.join(near or names[:12])}...); correct it, or write it as ({member}) "
                    "if it may be absent"
                )
            if label_of.setdefault(key, label) != label:
                raise FegenError(f"{path} puts {member!r} in two classes; keep one")
    if not any(key in known and key not in _RESERVED for key in label_of):
        raise FegenError(
            f"--classes {choice} names none of the source's categories "
            f"({', '.join(names[:12])}); leave it out to keep them, or write a map of your own"
        )
    return classes, label_of


def _entries(path: Path) -> list[tuple[str, list[str]]]:
    """Each class with its members: from `class: [members]` YAML or JSON, or a list of names."""
    if path.suffix.lower() not in (".yaml", ".yml", ".json"):
        return [(name, [name]) for name in read_lines(path) if name]
    # Nodes, not values: a repeated key stays visible, and `no` or `007` stays text.
    document = read_yaml(path, yaml.compose)
    if isinstance(document, yaml.SequenceNode):
        return [(name, [name]) for name in _texts(path, document)]
    if not isinstance(document, yaml.MappingNode):
        raise FegenError(f"{path} is not a class map; write lines like `animal: [cat, dog]`")
    entries = []
    for key, value in document.value:
        name = " ".join(_texts(path, key))
        alone = value.value in ("", "null", "~")
        entries.append((name, [name] if alone else _texts(path, value)))
    return entries


def _texts(path: Path, node: yaml.Node) -> list[str]:
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    if not all(isinstance(item, yaml.ScalarNode) for item in items):
        raise FegenError(
            f"{path}, line {node.start_mark.line + 1}: expected names, as in `animal: [cat, dog]`"
        )
    return [item.value.strip() for item in items]
