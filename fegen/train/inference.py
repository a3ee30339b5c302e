"""Trained networks behind NumPy arrays."""

import sys
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch

from fegen.cameras import Camera
from fegen.sample import semantic_dtype
from fegen.train.border import classifier_input
from fegen.train.checkpoints import load_network
from fegen.train.devices import Device
from fegen.train.networks import Network
from fegen.train.networks.network import upsampled
from fegen.train.runs import WEIGHTS, Run


class _Model:
    def __init__(self, network: Network, run: Run, device: Device):
        self.network, self.run, self.device = network, run, device
        self.classes = list(run.classes)

    @torch.inference_mode()
    def _logits(self, images: Sequence[np.ndarray]) -> torch.Tensor:
        return self.device.forward(self.network.eval(), np.stack(images))


class Segmenter(_Model):
    def segment(self, image: np.ndarray, size: tuple[int, int] | None = None) -> np.ndarray:
        """The label of each pixel of an RGB image; at `size` (width, height), if that is given."""
        height, width = image.shape[:2]
        logits = self._logits([image])
        if self.network.stride > 1:
            logits = upsampled(logits, self.network.stride)
        planes = logits[0, :, :height, :width]
        labels = planes.max(0).indices.cpu().numpy().astype(semantic_dtype(len(self.classes)))
        if size in (None, (width, height)):
            return labels
        # Scaling scores, not labels, keeps outlines smooth; a class at a time bounds the memory.
        highest = np.full(size[::-1], -np.inf, np.float32)
        scaled = np.zeros(size[::-1], labels.dtype)
        for value in np.unique(labels):
            plane = cv2.resize(planes[int(value)].contiguous().cpu().numpy(), size)
            scaled[plane > highest] = value
            np.maximum(highest, plane, out=highest)
        return scaled


class Classifier(_Model):
    def scores(self, images: Sequence[np.ndarray], cameras: Sequence[Camera | None]) -> np.ndarray:
        """(N, classes) probabilities."""
        side = self.run.settings.input_size
        assert side
        squares = [classifier_input(*pair, side) for pair in zip(images, cameras, strict=True)]
        return self._logits(squares).softmax(1).cpu().numpy()


def load_network_model(folder: Path, run: Run, device_name: str) -> Segmenter | Classifier:
    device = Device.named(device_name)
    network = device.place(load_network(folder, run))
    if not (folder / WEIGHTS).exists():
        print(f"{folder} is unfinished: this is its last checkpoint.", file=sys.stderr)
    return (Segmenter if run.segments else Classifier)(network, run, device)
