"""A trained classifier, and its file: safetensors, which holds arrays and text but no code."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import cv2
import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from fegen.cameras import Camera
from fegen.errors import FegenError
from fegen.train.svm.features import descriptors_of
from fegen.train.svm.machine import Machine
from fegen.train.svm.words import bags

FORMAT_VERSION = 1
MODEL_FILE = "svm.safetensors"


@dataclass(frozen=True)
class Details:
    classes: list[str]
    features: str
    side: int
    """The longer side of the training images, in pixels."""
    images: int
    training_accuracy: float


@dataclass(frozen=True, eq=False)
class Classifier:
    details: Details
    vocabulary: np.ndarray
    machine: Machine

    @property
    def classes(self) -> list[str]:
        return self.details.classes

    def scores(
        self, images: Sequence[np.ndarray], cameras: Sequence[Camera | None] | None = None
    ) -> np.ndarray:
        """(N, classes), highest for the likeliest; -inf for a class that had no training image.

        An image without a camera counts as undistorted.
        """
        pairs = zip(images, [None] * len(images) if cameras is None else cameras, strict=True)
        features = self.details.features
        return self.scores_of([descriptors_of(*self._shrunk(*pair), features) for pair in pairs])

    def scores_of(self, descriptors: Sequence[np.ndarray]) -> np.ndarray:
        """`scores`, from each image's descriptors."""
        scores = np.full((len(descriptors), len(self.classes)), -np.inf)
        scores[:, self.machine.labels] = self.machine.scores(bags(descriptors, self.vocabulary))
        return scores

    def _shrunk(self, image: np.ndarray, camera: Camera | None) -> tuple[np.ndarray, Camera | None]:
        """A larger image would be described mostly by details that training never saw."""
        height, width = image.shape[:2]
        ratio = min(1, self.details.side / max(width, height))
        size = max(1, round(width * ratio)), max(1, round(height * ratio))
        if ratio < 1:
            image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        return image, camera and camera.resized(size)

    def save(self, run: Path) -> None:
        arrays = {"vocabulary": self.vocabulary, **vars(self.machine)}
        details = msgspec.json.encode(self.details).decode()
        draft = run / f"{MODEL_FILE}.part"
        draft.write_bytes(save(arrays, {"format_version": str(FORMAT_VERSION), "details": details}))
        draft.replace(run / MODEL_FILE)


def load(run_dir: str | os.PathLike[str]) -> Classifier:
    path = Path(run_dir) / MODEL_FILE
    if not path.is_file():
        raise FegenError(f"{path} is missing. `fegen-train fit STORE RUN --model svm` makes it.")
    try:
        with safe_open(path, "numpy") as file:
            text = file.metadata()
            if (version := int(text["format_version"])) <= FORMAT_VERSION:
                machine = Machine(*(file.get_tensor(each.name) for each in fields(Machine)))
                details = msgspec.json.decode(text["details"], type=Details)
                return Classifier(details, file.get_tensor("vocabulary"), machine)
    except (SafetensorError, msgspec.DecodeError, KeyError, TypeError, ValueError) as error:
        raise FegenError(f"{path} is damaged: {error}. Delete it and fit again.") from error
    raise FegenError(f"{path} has the newer model format {version}. Upgrade fegen.")
