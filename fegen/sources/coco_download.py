"""Download and unpack COCO. Run again after any interruption, it goes on where it stopped."""

import fcntl
import http.client
import re
import shutil
import sys
import time
import urllib.error
import urllib.request
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from tqdm import tqdm

from fegen.errors import FegenError

_ATTEMPTS = 5  # in a row that add nothing to the file
_FIRST_PAUSE = 1.0  # seconds; doubles with each of those attempts
_TIMEOUT = 60  # seconds of silence
_CHUNK = 1 << 20


def download_coco(out: Path, year: int, subsets: Sequence[str], url: str) -> None:
    """Leave COCO's own layout in `out`: annotations/, and a folder such as val2017/ a subset."""
    if not re.match("https?://", url):
        raise FegenError(f"--url {url} must start with http:// or https://")
    work = out / ".download"
    work.mkdir(parents=True, exist_ok=True)
    archives = [f"annotations/annotations_trainval{year}.zip"]
    archives += [f"zips/{subset}{year}.zip" for subset in subsets]
    with (work / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FegenError(f"another download into {out} is running; let it finish") from None
        except OSError:
            pass  # some cluster file systems have no locks
        for archive in archives:
            path = work / Path(archive).name
            done = path.with_suffix(".done")  # lists what the archive held
            if not (done.exists() and all(map(Path.exists, _listed(done, out)))):
                if not path.exists():
                    _fetch(f"{url.rstrip('/')}/{archive}", path)
                done.write_text("\n".join(_unpack(path, out)), encoding="utf-8")
            path.unlink(missing_ok=True)


def _listed(done: Path, out: Path) -> list[Path]:
    return [out / name for name in done.read_text(encoding="utf-8").split("\n") if name]


def _bar(action: str, path: Path, total: int | None, done: int = 0) -> "tqdm[NoReturn]":
    return tqdm(
        desc=f"{action} {path.name}",
        total=total,
        initial=done,
        unit="B",
        unit_scale=True,
        mininterval=0.2 if sys.stderr.isatty() else 30,
    )


def _fetch(url: str, path: Path) -> None:
    partial = path.with_suffix(".partial")
    partial.touch()
    failures = most = 0
    while True:
        try:
            _append(url, partial, path)
        except (
            urllib.error.URLError,
            http.client.HTTPException,
            ConnectionError,
            TimeoutError,
        ) as error:
            if isinstance(error, urllib.error.HTTPError) and error.code < 500:
                raise FegenError(f"{url}: {error}; check --url and --year") from None
            size = partial.stat().st_size
            failures, most = (0, size) if size > most else (failures + 1, most)
            if failures == _ATTEMPTS:
                raise FegenError(
                    f"{url} cannot be downloaded ({error}); the same command goes on from here"
                ) from None
            time.sleep(_FIRST_PAUSE * (2**failures - 1))
        else:
            partial.replace(path)
            return


def _append(url: str, partial: Path, path: Path) -> None:
    have = partial.stat().st_size
    request = urllib.request.Request(url, headers={"Range": f"bytes={have}-"} if have else {})
    try:
        response = urllib.request.urlopen(request, timeout=_TIMEOUT)
    except urllib.error.HTTPError as error:
        if error.code == 416:  # nothing is left to send; unpacking checks that this is so
            return
        raise
    with response, partial.open("r+b") as stream:
        # A server that ignores Range sends the whole file.
        resumed = re.match(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
        start, total = map(int, resumed.groups()) if resumed else (0, response.length)
        if start > have:
            raise http.client.HTTPException(f"asked for byte {have}, got byte {start}")
        stream.truncate(start)
        stream.seek(start)
        _check_room(partial.parent, (total or 0) - start)
        with _bar("downloading", path, total, start) as bar:
            while chunk := response.read1(_CHUNK):
                bar.update(stream.write(chunk))
        if total is not None and stream.tell() < total:
            raise ConnectionError("the connection was cut")


def _unpack(path: Path, out: Path) -> list[str]:
    """Each file appears whole or not at all. Returns their names."""
    partial = path.with_suffix(".member")
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            for member in members:
                if member.filename.startswith("/") or ".." in Path(member.filename).parts:
                    raise zipfile.BadZipFile(f"{member.filename} would land outside {out}")
            todo = [member for member in members if not (out / member.filename).exists()]
            size = sum(member.file_size for member in todo)
            _check_room(out, size)
            with _bar("unpacking", path, size) as bar:
                for member in todo:
                    with archive.open(member) as packed, partial.open("wb") as stream:
                        shutil.copyfileobj(packed, stream, _CHUNK)
                    (out / member.filename).parent.mkdir(parents=True, exist_ok=True)
                    partial.replace(out / member.filename)
                    bar.update(member.file_size)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        path.unlink()
        raise FegenError(
            f"{path.name} arrived damaged ({error}); the same command downloads it again"
        ) from None
    finally:
        partial.unlink(missing_ok=True)
    return [member.filename for member in members]


def _check_room(folder: Path, size: int) -> None:
    free = shutil.disk_usage(folder).free
    if size > free:
        raise FegenError(
            f"{folder} has {free / 1e9:.1f} GB free and needs {size / 1e9:.1f} GB more; make room "
            "and run the same command"
        )
