"""The one policy for compiling kernels with numba, and for keeping their machine code on disk.

numba's own cache misses edits to helpers in other files, fails where it cannot write beside the
source, and lets every process compile and write at once. This one does none of those.
"""

import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.compiler_lock import global_compiler_lock
from xxhash import xxh3_64

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}
_IMPORT = re.compile(r"^(?:from (\S+) )?import (\([^)]*\)|.*)", re.MULTILINE)

_locked: set[str] = set()

on_first_miss: list[Callable[[], object]] = []
"""Called once, before this process first compiles a kernel or waits for another to."""


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use and keep the machine code on disk."""
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    if dispatcher is function:  # NUMBA_DISABLE_JIT
        return function
    load_or_compile = dispatcher.compile
    if cache_folder():
        dispatcher._cache = _Cache(function)

    def compile_once(signature: Any) -> Any:
        with global_compiler_lock:
            with suppress(_Miss):
                return load_or_compile(signature)
            with _compiling(dispatcher._cache.cache_path):
                return load_or_compile(signature)

    dispatcher.compile = compile_once
    return dispatcher


def inline(function: Callable[..., Any]) -> Any:
    """Compile a helper into the kernels that call it."""
    return numba.njit(forceinline=True, **_OPTIONS)(function)


@cache
def cache_folder() -> Path | None:
    """The first folder that this user alone can write to, since what it holds gets executed."""
    homes = [os.environ.get(name) for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")]
    homes += ["~/.cache", os.environ.get("TMPDIR"), "/tmp"]
    for home in filter(None, homes):
        with suppress(OSError, RuntimeError):
            folder = Path(home).expanduser().absolute() / f"fegen-kernels-{os.getuid()}"
            folder.mkdir(0o700, parents=True, exist_ok=True)
            status = folder.lstat()
            if status.st_uid == os.getuid() and not status.st_mode & 0o022:
                tempfile.TemporaryFile(dir=folder).close()
                return folder
    return None


class _Miss(Exception):
    """The kernel is not on disk, and this process does not hold the lock."""


class _Locator(caching._CacheLocator):
    """Names a folder after the sources, so that stale code is never found and never overwritten."""

    def __init__(self, function: Callable[..., Any]):
        self._function = function

    @classmethod
    def from_function(cls, function: Callable[..., Any], _: str) -> "_Locator":
        return cls(function)

    def get_cache_path(self) -> str:
        return f"{cache_folder()}/{_key(self._function.__module__)}"

    def get_source_stamp(self) -> int:
        return 0

    def get_disambiguator(self) -> str:
        return str(self._function.__code__.co_firstlineno)


class _Files(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)  # type: ignore[assignment]


class _Cache(caching.FunctionCache):
    _impl_class: Any = _Files

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):  # as a power cut leaves it
            found = None
            if self.cache_path in _locked:
                with suppress(OSError):
                    self.flush()
        if found is None and self.cache_path not in _locked:
            raise _Miss
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk costs only time
            super().save_overload(signature, compiled)


@contextmanager
def _compiling(folder: str) -> Iterator[None]:
    """One process compiles; the others wait here, then load its work. Loading takes no lock.

    Nested locks follow imports, which go one way, so they cannot deadlock.
    """
    import fcntl

    while on_first_miss:
        on_first_miss.pop()()
    with ExitStack() as stack:
        if folder not in _locked:
            with suppress(OSError):  # a file system without locks
                Path(folder).mkdir(exist_ok=True)
                fcntl.flock(stack.enter_context(Path(folder, "lock").open("a")), fcntl.LOCK_EX)
            _locked.add(folder)
            stack.callback(_locked.remove, folder)
        yield


@cache
def _key(module: str) -> str:
    """A hash of a module, and of all that it imports from its own package, however indirectly."""
    package = module.partition(".")[0]
    digest = xxh3_64(numba.__version__.encode())
    names = [module]
    for name in names:
        text = _source(name)
        digest.update(text.encode())
        for origin, items in _IMPORT.findall(text):
            words = re.findall(r"[\w.]+", items)
            for each in [origin, *(f"{origin}.{word}" for word in words)] if origin else words:
                if each.partition(".")[0] == package and each in sys.modules and each not in names:
                    names.append(each)
    return f"{module}-{digest.hexdigest()}"


@cache
def _source(module: str) -> str:
    return Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
