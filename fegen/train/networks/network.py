"""What the networks share."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from fegen.errors import FegenError

_MEAN, _STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)  # ImageNet's, out of 255
_COARSEST_STRIDE = 32


class Network(nn.Module):
    """Takes (N, H, W, 3) uint8 RGB, and carries its own training recipe."""

    scorers: nn.ModuleList
    """The layers with one row a class."""
    stride = 1
    """The pixels along each side of one cell of a segmenter's output."""

    def __init__(self, classes: int, pretrained: bool):
        super().__init__()

    def freeze(self, stages: int) -> None:
        """Leave the first stages untrained, which also spares them the backward pass."""

    def optimizer(self, lr: float) -> torch.optim.Optimizer:
        raise NotImplementedError

    def schedule(self, done: float) -> float:
        """The learning rate's factor when the fraction `done` of the run lies behind."""
        return 1.0


def backbone(name: str, pretrained: bool) -> Any:
    try:
        return timm.create_model(name, pretrained=pretrained).eval()
    except Exception as error:  # the hub's errors share no base class
        if not pretrained:
            raise
        raise FegenError(
            f"The ImageNet weights timm/{name} could not be fetched from Hugging Face ({error}). "
            "On a machine with no network, copy ~/.cache/huggingface from one that has them."
        ) from error


def scorers(classes: int, *widths: int) -> nn.ModuleList:
    """They start at zero, so that the first steps push no noise into pretrained layers."""
    layers = nn.ModuleList(nn.Conv2d(width, classes, 1) for width in widths)
    for parameter in layers.parameters():
        nn.init.zeros_(parameter)
    return layers


def normalised(images: Tensor) -> Tensor:
    """(N, 3, H, W) floats, channels last in memory, as the fastest convolutions want them."""
    pixels = images.float()
    return ((pixels - pixels.new_tensor(_MEAN)) / pixels.new_tensor(_STD)).permute(0, 3, 1, 2)


def padded(images: Tensor) -> Tensor:
    """Black to the right and below, so that every feature map is exactly half the one before."""
    below, right = (-length % _COARSEST_STRIDE for length in images.shape[1:3])
    return functional.pad(images, (0, 0, 0, right, 0, below))


def upsampled(features: Tensor, factor: int = 2) -> Tensor:
    return functional.interpolate(features, scale_factor=factor, mode="bilinear")


def trainable(*modules: nn.Module) -> list[nn.Parameter]:
    return [each for module in modules for each in module.parameters() if each.requires_grad]
