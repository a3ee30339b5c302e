"""A light segmenter: ResNet-18 under a thin feature pyramid."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from fegen.train.networks.network import (
    Network,
    backbone,
    normalised,
    padded,
    trainable,
    upsampled,
)

WEIGHTS = "resnet18.tv_in1k"
_WIDE, _NARROW = 64, 32
_ENCODER_RATE = 0.05
"""Of the decoder's learning rate."""
_WARM_UP = 0.05


class Fpn18(Network):
    stride = 4

    def __init__(self, classes: int, pretrained: bool):
        super().__init__(classes, pretrained)
        resnet = backbone(WEIGHTS, pretrained)
        _fold_batch_norm(resnet)
        # Pooling before the ReLU gives the same values from a quarter of the work.
        stem = nn.Sequential(resnet.conv1, resnet.maxpool, nn.ReLU(), resnet.layer1)
        self.stages = nn.ModuleList([stem, resnet.layer2, resnet.layer3, resnet.layer4])
        self.laterals = nn.ModuleList(
            [_block(64, _NARROW, 1), *(_block(width, _WIDE, 1) for width in (128, 256, 512))]
        )
        self.merges = nn.ModuleList(
            [_block(_NARROW, _NARROW, 3), _block(_WIDE, _NARROW, 3), _block(_WIDE, _WIDE, 3)]
        )
        # Random weights: from zero, Adam turns every new feature into a detector of background.
        self.scorers = nn.ModuleList([nn.Conv2d(_NARROW, classes, 1)])

    def forward(self, images: Tensor) -> Tensor:
        features, levels = normalised(padded(images)), []
        for stage, lateral in zip(self.stages, self.laterals, strict=True):
            features = stage(features)
            levels.append(lateral(features))
        features = levels.pop()
        for merge in reversed(self.merges):
            features = merge(upsampled(features) + levels.pop())
        return self.scorers[0](features)

    def freeze(self, stages: int) -> None:
        self.stages[:stages].requires_grad_(False)

    def optimizer(self, lr: float) -> torch.optim.Optimizer:
        groups: list[dict] = [
            {"params": trainable(self.laterals, self.merges, self.scorers)},
            {"params": trainable(self.stages), "lr": lr * _ENCODER_RATE},
        ]
        return torch.optim.AdamW(groups, lr, fused=True)

    def schedule(self, done: float) -> float:
        return min(0.1 + done / _WARM_UP, (1 - done) ** 0.9)


def _block(inputs: int, outputs: int, side: int) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, side, padding=side // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _fold_batch_norm(network: nn.Module) -> None:
    """Fix ImageNet's statistics: those of a few crops, often half black, are no better."""
    for module in list(network.modules()):
        for (name, layer), (next_name, following) in pairwise(list(module.named_children())):
            if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d):
                setattr(module, name, fuse_conv_bn_eval(layer, following).requires_grad_())
                setattr(module, next_name, nn.Identity())
