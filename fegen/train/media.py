"""Real photographs and video, frame by frame."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from fegen.cameras import Camera
from fegen.errors import BadRecord, FegenError
from fegen.images import IMAGE_SUFFIXES, read_rgb
from fegen.train.border import crop_border
from fegen.train.progress import progress

VIDEO_SUFFIXES = frozenset((".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mts", ".m2ts"))
_LISTED = 20


@dataclass(frozen=True, eq=False)
class Frame:
    file: Path
    """Relative to the folder that was named."""
    number: int | None
    """Within its video, from 0."""
    image: np.ndarray
    camera: Camera | None
    """At the image's size."""

    def for_classifier(self) -> tuple[np.ndarray, Camera | None]:
        """A camera knows its own border, and would no longer fit a cropped image."""
        return self.image if self.camera else crop_border(self.image), self.camera


class Media:
    """The frames of one file, or of every photograph and video under a folder.

    A file that cannot be used does not stop the rest: `check` names those afterwards.
    """

    def __init__(
        self, path: Path, camera: Camera | None = None, every: int = 1, skip: Path | None = None
    ):
        if not path.exists():
            raise FegenError(f"{path} does not exist.")
        self.root = path if path.is_dir() else path.parent
        self.camera, self.every = camera, every
        self.files = _listed(path, skip) if path.is_dir() else [Path(path.name)]
        self.faults: list[str] = []
        if not self.files:
            raise FegenError(f"{path} holds no photograph or video.")

    def __iter__(self) -> Iterator[Frame]:
        for file in progress(self.files, "reading"):
            path = self.root / file
            try:
                video = path.suffix.lower() in VIDEO_SUFFIXES
                for number, image in _video(path, self.every) if video else _photograph(path):
                    yield Frame(file, number, image, self._camera_for(path, image))
            except BadRecord as fault:
                self.faults.append(str(fault))

    def check(self) -> None:
        if self.faults:
            tally = f"{len(self.faults):,} of {len(self.files):,} files could not be used"
            raise FegenError("\n  ".join([f"{tally}:", *self.faults[:_LISTED]]))

    def _camera_for(self, path: Path, image: np.ndarray) -> Camera | None:
        try:
            return self.camera and self.camera.matched_to(image, path)
        except FegenError as error:
            raise BadRecord(str(error)) from error


def _listed(folder: Path, skip: Path | None) -> list[Path]:
    files = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        visited = {each.resolve() for each in (here, *here.parents)} | {skip and skip.resolve()}
        folders[:] = [f for f in folders if _shown(f) and (here / f).resolve() not in visited]
        files += [(here / name).relative_to(folder) for name in names if _shown(name)]
    return sorted(file for file in files if file.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES)


def _shown(name: str) -> bool:
    return not name.startswith((".", "__MACOSX"))


def _photograph(path: Path) -> Iterator[tuple[int | None, np.ndarray]]:
    yield None, read_rgb(path)


def _video(path: Path, every: int) -> Iterator[tuple[int | None, np.ndarray]]:
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    try:
        for number in count():
            if not capture.grab():
                break
            if number % every == 0:
                whole, image = capture.retrieve()
                if not whole:
                    raise BadRecord(f"{path} is damaged at frame {number}; replace the file")
                yield number, cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        if number == 0:
            raise BadRecord(f"{path} is not a video that OpenCV can read; convert it to MP4")
    finally:
        capture.release()
