"""YAML, JSON and XML as calibration tools write them, to plain lists, dicts and scalars."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from fegen.errors import FegenError

MAX_BYTES = 32 * 2**20
MAX_YAML_BYTES = 2 * 2**20  # it parses a hundred times slower than the others


class _Twice:
    """Stands for a key with two values. Tools differ on which wins, so neither is a number."""

    def __repr__(self) -> str:
        return "two values of the same key"


class _Loader(yaml.BaseLoader):
    """Every scalar stays text and every tag is ignored, so nothing is constructed or run."""

    def construct_scalar(self, node: Any) -> Any:
        return None if node.style is None and node.value in ("", "~", "null") else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        pairs = self.construct_pairs(node, deep)
        merged = [v for key, v in pairs if key == "<<" and isinstance(v, dict)]
        return (merged[0] if merged else {}) | _mapping(pair for pair in pairs if pair[0] != "<<")


def read_text(path: Path) -> str:
    if not path.is_file():
        raise FegenError("it is not a file; name the calibration file itself")
    if path.stat().st_size > MAX_BYTES:
        raise FegenError(f"it is over {MAX_BYTES >> 20} MB, too large to be a calibration")
    # Only comments and names can hold other encodings, and those are not used.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise FegenError(
            "it is not UTF-8 text. Save the calibration as YAML, JSON, XML or text in UTF-8 "
            "(for COLMAP, `colmap model_converter --output_type TXT`)"
        )
    return text


def data_lines(text: str) -> list[list[str]]:
    """The words of each line, without comments and empty lines."""
    return [words for line in text.splitlines() if (words := line.partition("#")[0].split())]


def parse(text: str) -> Any:
    text = text.strip("\n")
    try:
        if text.lstrip().startswith("<"):
            return _from_xml(ElementTree.fromstring(text.lstrip()))
        with suppress(ValueError):
            return json.loads(text, object_pairs_hook=_mapping)
        return _from_yaml(text)
    except (yaml.YAMLError, ElementTree.ParseError) as error:
        detail = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise FegenError(f"it is not valid YAML, JSON or XML: {detail}") from error
    except RecursionError as error:
        raise FegenError("it is nested too deeply to be a calibration") from error


def _from_yaml(text: str) -> Any:
    if len(text) > MAX_YAML_BYTES:
        raise FegenError(f"it is over {MAX_YAML_BYTES >> 20} MB, too large for a YAML calibration")
    # OpenCV's dialect: its own directive, tabs, `key:value`, and // comments in its JSON.
    # No-break spaces come with text that was copied from a web page.
    text = re.sub(r"(?m)^ *(%YAML|//).*", "", text.expandtabs(4).replace("\xa0", " "))
    text = re.sub(r"(?m)^( *[A-Za-z_][\w.]*:)(?=\S)", r"\1 ", text)
    documents: list[Any] = []
    for document in yaml.load_all(text, _Loader):
        if isinstance(document, dict):
            document.pop("header", None)  # a ROS topic repeats one message under new stamps
        if document and document not in documents[-1:]:
            documents.append(document)
    return documents[0] if len(documents) == 1 else documents


def _from_xml(element: ElementTree.Element) -> Any:
    if len(element) == 0:
        return (element.text or "").strip().strip('"') or None
    if element[0].tag == "_":
        return [_from_xml(child) for child in element]
    return _mapping((child.tag, _from_xml(child)) for child in element)


def _mapping(pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if isinstance(key, str):
            mapping[key] = value if key not in mapping or mapping[key] == value else _Twice()
    return mapping
