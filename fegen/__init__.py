"""Fisheye training data, with exact labels, from ordinary labelled photographs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fegen.errors import FegenError

if TYPE_CHECKING:
    from fegen.cameras import load_camera
    from fegen.in_memory import render_variant
    from fegen.stores.reader import open_store

__version__ = "0.1.0"
__all__ = ["FegenError", "load_camera", "open_store", "render_variant"]

# Imported on first use, so that `fegen --help` and a trainer's workers do not wait for numba.
_HOMES = {
    "load_camera": "fegen.cameras",
    "open_store": "fegen.stores.reader",
    "render_variant": "fegen.in_memory",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fegen' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
