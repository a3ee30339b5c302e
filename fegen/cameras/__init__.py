"""Lens models, calibration files, and the rays of a camera's pixels."""

from fegen.cameras.camera import Camera
from fegen.cameras.load import load_camera

__all__ = ["Camera", "load_camera"]
